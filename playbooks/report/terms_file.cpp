#include "playbooks/report/terms_file.h"

#include <algorithm>

#include "playbooks/playbook.h"
#include "playbooks/stages/login/stage.h"
#include "playbooks/stages/soak/stage.h"

namespace starctl {
namespace {

constexpr int kTermsVersion = 1;
constexpr std::string_view kRackTraffic = "rack_traffic";
constexpr std::string_view kBitErrorTest = "bit_error_test";

// A bare number could be meant as hours or as days.
Result<Millis> parse_length(std::string_view text) {
  if (!text.empty() && is_digit(text.back()))
    return Error{fmt::format("'{}' needs a unit, as in 60s, 12h or 14d", text)};
  return parse_duration(text);
}

// One stage of each kind that acceptance can require, with every check and the kind's default settings. It has the name
// that the acceptance playbook gives it, and that playbook's length of soak.
std::vector<Stage> standard_stages() {
  const auto acceptance = load_playbook("acceptance");
  std::vector<Stage> stages;
  for (const StageType* type : all_stage_types()) {
    if (type->traits.acceptance.required_on == RequiredOn::no_host) continue;
    const auto usual = std::ranges::find(acceptance->stages, type, &Stage::type);
    const bool is_usual = usual != acceptance->stages.end();
    Stage& stage =
        stages.emplace_back(Stage{is_usual ? usual->name : std::string(type->traits.name), type, type->checks});
    if (auto* soak = stage.as<SoakStage>(); soak != nullptr && is_usual) soak->time = usual->as<SoakStage>()->time;
  }
  return stages;
}

OrderedEquipment equipment_from(const YamlSection& entry) {
  entry.require("kind");
  entry.refuse_blanks();
  OrderedEquipment order{entry.choice<AssetKind>("kind").value_or(AssetKind::host), entry.text("model").value_or(""), 0,
                         entry.texts("serials")};
  if (order.serials.empty()) entry.require("count");
  order.count = entry.number<std::size_t>("count", 1, 10'000'000).value_or(order.serials.size());
  if (order.count < order.serials.size())
    entry.complain("count", fmt::format("count: {} is fewer than the {} listed", order.count,
                                        counted(order.serials.size(), "serial number")));
  return order;
}

class TermsReader {
 public:
  explicit TermsReader(const YamlSection& top) : top_(top) {
    for (Stage& stage : standard_stages()) choices_.push_back({std::move(stage)});
  }

  Terms read(const Inventory& inventory) {
    terms_.is_built_in = false;
    terms_.contract = {top_.text("customer").value_or(""), top_.text("supplier").value_or(""),
                       top_.text("site").value_or(""), top_.text("contract").value_or("")};
    for (const YamlNode& node : top_.list("equipment"))
      terms_.equipment.push_back(
          equipment_from(top_.section(node, "a line of equipment", {"kind", "model", "count", "serials"})));
    terms_.max_age = top_.parsed("max_age", parse_length);
    terms_.min_bit_error_test = top_.parsed("min_bit_error_test", parse_length).value_or(Millis());
    const auto min_soak = top_.parsed("min_soak", parse_length);
    for (const YamlNode& node : top_.list("stages")) read_stage_item(node);
    if (top_.find("stages") != nullptr && top_.list("stages").empty())
      top_.complain("stages", "stages: the list is empty");
    for (Choice& choice : choices_) {
      if (auto* soak = choice.stage.as<SoakStage>()) terms_.min_soak = soak->time = min_soak.value_or(soak->time);
      terms_.stages.push_back(terms_of(choice, inventory));
    }
    for (const YamlNode& entry : top_.entries("not_required")) exclude(entry);
    refuse_contradictions();
    return std::move(terms_);
  }

 private:
  struct Choice {
    Stage stage;
    bool is_named = false;
  };

  // A stage goes by its kind, as after `run:`, or by its name in the acceptance playbook, as after --skip.
  std::optional<std::size_t> place_of(std::string_view name) const {
    const auto found = std::ranges::find_if(
        choices_, [&](const Choice& each) { return each.stage.name == name || each.stage.traits().name == name; });
    return found != choices_.end() ? std::optional<std::size_t>(found - choices_.begin()) : std::nullopt;
  }

  std::vector<std::string> stage_names() const {
    std::vector<std::string> known;
    known.reserve(choices_.size());
    for (const Choice& choice : choices_) known.push_back(choice.stage.name);
    return known;
  }

  void read_stage_item(const YamlNode& node) {
    std::optional<Stage> custom;
    if (node.kind != YamlNode::Kind::scalar) {
      custom = read_stage(top_, node);
      if (!custom) return;
    }
    const std::string name(custom ? custom->traits().name : trim(node.text));
    const auto place = place_of(name);
    if (!place)
      return top_.complain(node, fmt::format("stages: '{}' is not one of {}{}", name, join(stage_names(), ", "),
                                             did_you_mean(name, stage_names())));
    Choice& choice = choices_[*place];
    if (std::exchange(choice.is_named, true)) top_.complain(node, fmt::format("stages: '{}' is listed twice", name));
    if (!custom) return;
    if (auto* soak = custom->as<SoakStage>()) {
      if (std::ranges::count(node.children, "time", &YamlNode::key) > 0)
        top_.complain(node, "give the soak's length as 'min_soak'");
      soak->time = choice.stage.as<SoakStage>()->time;
    }
    custom->name = choice.stage.name;
    choice.stage = std::move(*custom);
  }

  StageTerms terms_of(const Choice& choice, const Inventory& inventory) const {
    const Stage& stage = choice.stage;
    const StageTraits& traits = stage.traits();
    StageTerms terms{stage.name, traits.acceptance, traits.tests_uplinks, traits.applies_load, choice.is_named};
    if (top_.find("stages") != nullptr && !choice.is_named && stage.as<LoginStage>() == nullptr) terms.excluded = "";
    for (const Check* check : stage.type->checks) {
      CheckTerms& own = terms.checks[std::string(check->spec.id)];
      own = {&check->spec, stage.type->strength(stage.settings, check->spec.id, inventory)};
      if (std::ranges::count(stage.checks, check) == 0) own.excluded = "";
    }
    if (const auto limits = stage.type->limits(stage.settings); !limits.empty()) {
      const auto& [name, value] = limits.front();
      terms.main_limit = name == traits.acceptance.title ? value : fmt::format("{} {}", name, value);
    }
    return terms;
  }

  // The key is a stage, the bit error test, the traffic between racks, a check or a pattern of checks.
  void exclude(const YamlNode& entry) {
    const std::string reason(trim(entry.text));
    if (entry.kind != YamlNode::Kind::scalar || reason.empty())
      return top_.complain(entry, fmt::format("not_required: '{}' needs a reason, which page one shows", entry.key));
    if (entry.key == kRackTraffic) {
      terms_.rack_traffic_excluded = reason;
    } else if (const auto place = place_of(entry.key)) {
      if (choices_[*place].is_named)
        top_.complain(entry, fmt::format("not_required: '{}' is also listed under 'stages'", entry.key));
      if (choices_[*place].stage.as<LoginStage>() != nullptr)
        top_.complain(entry, "not_required: every test needs a login");
      terms_.stages[*place].excluded = reason;
    } else {
      exclude_checks(entry, entry.key == kBitErrorTest ? kBitErrorCheck : entry.key, reason);
    }
  }

  void exclude_checks(const YamlNode& entry, std::string_view pattern, const std::string& reason) {
    auto known = stage_names();
    known.insert(known.end(), {std::string(kBitErrorTest), std::string(kRackTraffic)});
    bool has_matched = false;
    for (StageTerms& stage : terms_.stages) {
      for (auto& [id, check] : stage.checks) {
        known.push_back(id);
        if (!matches_wildcard(id, pattern)) continue;
        has_matched = true;
        check.excluded = reason;
        if (check.spec->is_essential)
          return top_.complain(
              entry, fmt::format("not_required: without {} the stage '{}' measures nothing; name the stage instead", id,
                                 stage.name));
      }
    }
    if (!has_matched)
      top_.complain(entry, fmt::format("not_required: '{}' is no stage and matches no check{}", pattern,
                                       did_you_mean(pattern, known)));
  }

  void refuse_contradictions() const {
    for (const auto& [key, check] : {std::pair("min_soak", kSoakCheck), {"min_bit_error_test", kBitErrorCheck}}) {
      if (top_.find(key) != nullptr && terms_.excludes(check))
        top_.complain(key, fmt::format("{}: these terms do not require that test", key));
    }
    if (std::ranges::count_if(terms_.stages, [](const StageTerms& stage) { return !stage.excluded; }) < 2)
      top_.complain("stages", "the terms require no test but a login");
  }

  const YamlSection& top_;
  std::vector<Choice> choices_;
  Terms terms_;
};

}  // namespace

Result<Terms> parse_terms(const std::string& file, std::string_view text, const Inventory& inventory) {
  const auto root = parse_yaml(file, text);
  if (!root) return root.error();
  Mistakes mistakes;
  const YamlSection top(file, *root, "a file of terms",
                        {"version", "customer", "supplier", "site", "contract", "equipment", "stages", "not_required",
                         "min_soak", "min_bit_error_test", "max_age"},
                        mistakes);
  top.expect_version(kTermsVersion);
  top.refuse_blanks();
  Terms terms = TermsReader(top).read(inventory);
  if (!mistakes.empty()) return mistakes.to_error();
  return terms;
}

Terms built_in_terms(const Inventory& inventory) {
  Terms terms = *parse_terms("the built-in terms", kBuiltInTerms, inventory);
  terms.is_built_in = true;
  return terms;
}

}  // namespace starctl

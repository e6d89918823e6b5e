#include "playbooks/stage_settings.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/formats/yaml_tree.h"
#include "core/text.h"
#include "inventory/profiles/profile_values.h"

namespace starctl {
namespace {

constexpr Bytes kLargestSize{std::uint64_t{1} << 36U};
constexpr Bytes kLargestTransfer{std::uint64_t{1} << 30U};

using StageKinds = std::vector<StageKind>;

struct Range {
  std::uint32_t least = 0;
  std::uint32_t most = 0;
};

// Calls `setting(key, kinds, member)`, with a range after a whole number.
void each_setting(auto& stage, const auto& setting) {
  using enum StageKind;
  auto& limits = stage.limits;
  auto& load = stage.load;
  const StageKinds with_verbs = {rdma, collectives, soak};
  setting("sample", {checks, links}, stage.sample);
  setting("listen", {cabling}, stage.listen);
  setting("max_optical_loss", {links}, limits.max_optical_loss);
  setting("max_raw_ber", {links}, limits.max_raw_ber);
  setting("max_ber", {links}, limits.max_ber);
  setting("max_module_temperature", {links}, limits.max_module_temperature);
  setting("test_ber", {links}, limits.test_ber);
  setting("confidence", {links}, limits.confidence);
  setting("wave_size", {links}, stage.wave_size, Range{0, 1'000'000});
  setting("packets", {sweep}, stage.sweep.packets, Range{20, 500'000});
  setting("rate", {sweep, ping}, stage.sweep.packets_per_second, Range{10, 100'000});
  setting("max_loss", {sweep, ping}, stage.sweep.max_loss);
  setting("probe_for", {sweep}, stage.sweep.probe_for);
  setting("from", {ping}, stage.ping.from);
  setting("to", {ping}, stage.ping.to);
  setting("flows", {ping}, stage.ping.flows, Range{1, 1000});
  setting("count", {ping}, stage.ping.count, Range{0, 500'000});
  setting("table", {ping}, stage.ping.table);
  setting("patterns", {rdma}, load.patterns);
  setting("operations", {rdma}, load.operations);
  setting("measures", {rdma}, load.measures);
  setting("sizes", with_verbs, load.sizes);
  setting("duration", {rdma, collectives, storage}, load.duration);
  setting("iterations", {rdma}, load.iterations, Range{1, 1'000'000'000});
  setting("queue_pairs", {rdma}, load.queue_pairs, Range{1, 128});
  setting("both_ways", {rdma}, load.both_ways);
  setting("memory", {rdma}, load.memory);
  setting("gid_index", with_verbs, load.gid_index, Range{0, 255});
  setting("traffic_class", with_verbs, load.traffic_class, Range{0, 255});
  setting("flow_label", {rdma}, load.flow_label, Range{0, 1'000'000});
  setting("engines", {collectives}, load.engines);
  setting("collectives", {collectives}, load.collectives);
  setting("algorithms", {collectives}, load.algorithms);
  setting("carrier", {collectives, soak}, load.carrier);
  setting("matrix", {collectives}, load.matrix);
  setting("nccl_library", {collectives}, load.nccl_library);
  setting("nccl_environment", {collectives}, load.nccl_environment);
  setting("time", {soak}, load.soak);
  setting("needs_apply", {soak}, load.needs_apply);
  setting("model", {soak}, load.model);
  setting("command", {soak}, load.command);
  setting("step_pattern", {soak}, load.step_pattern);
}

// "64K", or "2..8M" for each power of two times the first, up to the second.
Outcome add_sizes(std::string_view text, std::vector<Bytes>& sizes) {
  const auto dots = text.find("..");
  const auto first = parse_bytes(text.substr(0, dots));
  const auto last = dots == std::string_view::npos || !first ? first : parse_bytes(text.substr(dots + 2));
  if (!last) return last.error();
  if (first->count == 0 || *last < *first || *last > kLargestSize)
    return Error{
        fmt::format("'{}' is not a size, or a rising range, from 1 byte to {}", text, to_string(kLargestSize))};
  for (Bytes size = *first; size <= *last; size.count *= 2) sizes.push_back(size);
  return Done{};
}

class SettingReader {
 public:
  explicit SettingReader(const YamlSection& entry) : entry_(entry) {}

  template <class T>
  void operator()(const char* key, const StageKinds& /*kinds*/, T& value, Range range) const {
    if (const auto number = entry_.number(key, range.least, range.most)) assign(value, *number);
  }
  template <class T>
  void operator()(const char* key, const StageKinds& /*kinds*/, T& value) const {
    if (entry_.find(key) != nullptr) read(key, value);
  }

 private:
  static void assign(std::uint32_t& value, std::uint32_t number) { value = number; }
  template <class T>
  static void assign(std::optional<T>& value, std::uint32_t number) {
    value = static_cast<T>(number);
  }

  template <class T>
  void read(const char* key, T& value) const {
    value = entry_.parsed<T>(key, read_value<T>).value_or(value);
  }
  void read(const char* key, std::optional<Millis>& value) const { read(key, value.emplace()); }
  void read(const char* key, Ber& value) const { value = entry_.parsed(key, parse_ber).value_or(value); }
  void read(const char* key, Decibels& value) const { value = entry_.parsed(key, parse_decibels).value_or(value); }
  void read(const char* key, std::string& value) const { value = entry_.text(key).value_or(value); }
  void read(const char* key, std::vector<std::string>& values) const { values = entry_.texts(key); }
  void read(const char* key, Celsius& value) const {
    value.degrees = entry_.number(key, 1, 150).value_or(static_cast<int>(value.degrees));
  }
  template <NamedEnum E>
  void read(const char* key, E& value) const {
    value = entry_.choice<E>(key).value_or(value);
  }

  // A list in YAML's way, or with commas.
  template <class T>
  void read(const char* key, std::vector<T>& values) const {
    values.clear();
    for (const auto& text : entry_.texts(key)) {
      for (const auto word : split(text, ',')) {
        if (const Outcome added = add(trim(word), values); !added)
          entry_.complain(key, fmt::format("{}: {}", key, added.error().message));
      }
    }
    if (entry_.texts(key).empty()) entry_.complain(key, fmt::format("{}: the list is empty", key));
  }

  static Outcome add(std::string_view word, std::vector<Bytes>& sizes) { return add_sizes(word, sizes); }
  template <NamedEnum E>
  static Outcome add(std::string_view word, std::vector<E>& values) {
    const auto value = parse_enum<E>(word);
    if (!value) return Error{fmt::format("'{}' is not one of {}", word, join(all_names<E>(), ", "))};
    if (std::count(values.begin(), values.end(), *value) == 0) values.push_back(*value);
    return Done{};
  }

  const YamlSection& entry_;
};

// Blank for a setting that is left to its default.
template <class T>
std::string setting_text(const T& value) {
  return spell(value);
}
std::string setting_text(Ber rate) { return fmt::format("{}", rate.value); }
std::string setting_text(Decibels loss) { return fmt::format("{:f}dB", loss.value); }
std::string setting_text(Celsius temperature) { return decimal(temperature.degrees, 0); }
std::string setting_text(std::uint32_t number) { return fmt::to_string(number); }
std::string setting_text(Bytes size) { return fmt::to_string(size.count); }
std::string setting_text(const std::string& text) { return text.empty() ? "" : yaml_scalar(text); }
std::string setting_text(const std::optional<Millis>& time) { return time ? spell(*time) : ""; }
template <class T>
std::string setting_text(const std::optional<T>& number) {
  return number ? fmt::to_string(*number) : "";
}
template <class T>
std::string setting_text(const std::vector<T>& values) {
  std::vector<std::string> words;
  words.reserve(values.size());
  for (const T& value : values) words.push_back(setting_text(value));
  return values.empty() ? "" : fmt::format("[{}]", join(words, ", "));
}

void check_settings(const YamlSection& entry, const Stage& stage) {
  const LoadSettings& load = stage.load;
  if (stage.limits.confidence.value < 0.5 || stage.limits.confidence.value >= 1)
    entry.complain("confidence", "confidence: it must be at least 50%, and below 100%");
  if (stage.kind == StageKind::rdma &&
      std::any_of(load.sizes.begin(), load.sizes.end(), [](Bytes size) { return size > kLargestTransfer; }))
    entry.complain("sizes", "sizes: one message holds at most " + to_string(kLargestTransfer));
  if (load.carrier == Carrier::nccl)
    entry.complain("carrier", "carrier: it is auto, verbs, tcp or steered; NCCL is an engine");
  if (const RE2 pattern(load.step_pattern, RE2::Quiet); !pattern.ok() || pattern.NumberOfCapturingGroups() < 1)
    entry.complain("step_pattern",
                   "step_pattern: " + (pattern.ok() ? "it needs a group, for the time" : pattern.error()));
  for (const auto& setting : load.nccl_environment) {
    if (!contains(setting, "=") || setting.front() == '=')
      entry.complain("nccl_environment", fmt::format("nccl_environment: '{}' is not NAME=VALUE", setting));
  }
}

}  // namespace

std::vector<std::string> stage_setting_keys() {
  std::vector<std::string> keys;
  const Stage any;
  each_setting(any,
               [&](const char* key, const StageKinds& /*kinds*/, const auto&... /*rest*/) { keys.emplace_back(key); });
  return keys;
}

void read_stage_settings(const YamlSection& entry, Stage& stage) {
  each_setting(stage, SettingReader(entry));
  check_settings(entry, stage);
}

void refuse_foreign_settings(const YamlSection& entry, const Stage& stage) {
  each_setting(stage, [&](const char* key, const StageKinds& kinds, const auto&... /*rest*/) {
    if (entry.find(key) == nullptr || std::count(kinds.begin(), kinds.end(), stage.kind) > 0) return;
    std::vector<std::string> owners;
    for (const StageKind kind : kinds) owners.emplace_back(name_of(kind));
    entry.complain(key, fmt::format("only a '{}' stage has '{}'", join(owners, "' or '"), key));
  });
}

std::string stage_settings_text(const Stage& stage) {
  std::string text;
  each_setting(stage, [&](const char* key, const StageKinds& kinds, const auto& value, const auto&... /*range*/) {
    if (const std::string spelt = setting_text(value);
        !spelt.empty() && std::count(kinds.begin(), kinds.end(), stage.kind) > 0)
      text += fmt::format("    {}: {}\n", key, spelt);
  });
  return text;
}

}  // namespace starctl

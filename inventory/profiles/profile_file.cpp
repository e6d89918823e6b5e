#include "inventory/profiles/profile_file.h"

#include "core/formats/yaml_section.h"
#include "core/formats/yaml_writer.h"
#include "inventory/profiles/profile_values.h"

namespace starctl {

namespace embedded {
std::string_view built_in_profiles();
}

namespace {

constexpr int kProfileVersion = 1;
constexpr const char* kAnyValue = "any";
constexpr std::size_t kMaxExtendsDepth = 16;

Result<CounterLimit> read_entry(const std::string& key, std::string_view text, const CounterLimit& /*tag*/) {
  if (text == "0") return CounterLimit{key, 0};
  const auto parts = split(text, '/');
  const auto count = parse_number<double>(trim(parts.front()));
  const auto period = parse_duration(fmt::format("1{}", trim(parts.back())));
  if (parts.size() != 2 || !count || !period || !(*count >= 0 && *count < 1e12))
    return Error{fmt::format("'{}' is not a rate such as 10/s, 5/min or 120/h", text)};
  return CounterLimit{key, *count * 3600e3 / static_cast<double>(period->count())};
}

Result<NamedSlot> read_entry(const std::string& key, std::string_view text, const NamedSlot& /*tag*/) {
  const auto address = parse_pci_address(text);
  if (!address) return Error{fmt::format("'{}' is not a PCI address such as 0000:1a:00.0", text)};
  return NamedSlot{key, *address};
}

template <class T>
concept MapEntry = requires(const T& entry) {
  read_entry("", "", entry);
};

bool is_set_to_any(const YamlSection& section, std::string_view key) {
  return lowercase(trim(section.find(key)->text)) == kAnyValue;
}

template <class T>
void read_member(const YamlSection& section, std::string_view key, std::optional<T>& member) {
  member = is_set_to_any(section, key) ? std::nullopt : section.parsed<T>(key, read_value<T>);
}

// GPU, NCCL and storage benchmarks report bytes per second.
bool is_byte_rate(std::string_view key) {
  return equals_any(key, {"min_memory_bandwidth", "min_host_copy", "min_peer_copy", "min_host_bus", "min_domain_bus",
                          "min_network_bus", "min_storage"});
}

// Bytes that are mistaken for bits make a floor eight times too low, so the unit must be clear.
Result<Speed> read_byte_rate(std::string_view text) {
  const std::string_view unit = trim(unit_of(text));
  const std::string_view number = text.substr(0, text.size() - unit.size());
  if (!unit.empty() && equals_any(unit.substr(1), {"B", "B/s", "B/S", "B/sec", "Bps", "BPS"}))
    return read_value<Speed>(fmt::format("{}{}B/s", number, unit.front()));
  const bool is_bits =
      contains(lowercase(unit), "bit") || unit.ends_with("bps") || equals_any(unit, {"Mb/s", "Gb/s", "Tb/s"});
  if (is_bits) return parse_speed(text);
  return Error{
      fmt::format("'{}' is not a rate with a clear unit, such as 400 GB/s for bytes or 400 Gb/s for bits", text)};
}

void read_member(const YamlSection& section, std::string_view key, std::optional<Speed>& member) {
  // Stored profiles have these three in bits, as in 3600G.
  const bool is_stored_form = equals_any(key, {"min_host_bus", "min_network_bus", "min_storage"}) &&
                              (section.find(key)->text.ends_with('G') || section.find(key)->text.ends_with('M'));
  const auto read = is_byte_rate(key) && !is_stored_form ? read_byte_rate : &read_value<Speed>;
  member = is_set_to_any(section, key) ? std::nullopt : section.parsed<Speed>(key, read);
}

template <class T>
void read_member(const YamlSection& section, std::string_view key, std::vector<T>& member) {
  member.clear();
  const auto keep = [&](const Result<T>& value) {
    if (value) member.push_back(*value);
    if (!value) section.complain(key, fmt::format("{}: {}", key, value.error().message));
  };
  if (is_set_to_any(section, key)) return;
  if (section.find(key)->kind != YamlNode::Kind::scalar && section.find(key)->children.empty())
    section.complain(key, fmt::format("'{}' is empty; say 'any' to leave it open", key));
  if constexpr (MapEntry<T>) {
    for (const YamlNode& entry : section.entries(key)) keep(read_entry(entry.key, trim(entry.text), T{}));
  } else {
    for (const auto& text : section.texts(key)) keep(read_value<T>(text));
  }
}

void emit_value(YAML::Emitter& out, const auto& value) { out << value_text(value); }
void emit_value(YAML::Emitter& out, const std::string& text) { emit_text(out, text); }
void emit_value(YAML::Emitter& out, const CounterLimit& limit) {
  emit_entry(out, limit.counter, decimal(limit.per_hour, 6) + "/h");
}
void emit_value(YAML::Emitter& out, const NamedSlot& slot) {
  emit_text(out, slot.name);
  out << YAML::SingleQuoted << slot.pci_address;
}

template <class T>
void emit_member(YAML::Emitter& out, const std::optional<T>& member) {
  out << (member ? value_text(*member) : kAnyValue);
}

template <class T>
void emit_member(YAML::Emitter& out, const std::vector<T>& member) {
  if (member.empty()) return emit_text(out, kAnyValue);
  out << YAML::Flow << (MapEntry<T> ? YAML::BeginMap : YAML::BeginSeq);
  for (const T& value : member) emit_value(out, value);
  out << (MapEntry<T> ? YAML::EndMap : YAML::EndSeq);
}

void emit_key(YAML::Emitter& out, const char* key, const auto& member) { emit_member(out << key, member); }

void emit_key(YAML::Emitter& out, const char* key, const std::optional<Speed>& member) {
  if (!member || !is_byte_rate(key)) return emit_member(out << key, member);
  out << key << fmt::format("{} GB/s", decimal(member->bytes_a_second() / 1e9, 6));
}

const std::map<std::string, std::vector<std::string>>& keys_by_section() {
  static const auto keys = [] {
    std::map<std::string, std::vector<std::string>> all;
    Profile::fields([&](const char* section, const char* key) { all[section].emplace_back(key); });
    return all;
  }();
  return keys;
}

std::vector<std::string> with_sections(std::vector<std::string> keys) {
  for (const auto& [section, its_keys] : keys_by_section()) keys.push_back(section);
  return keys;
}

Profile with_overrides(Profile profile, const YamlSection& top) {
  for (const auto& [name, keys] : keys_by_section()) {
    if (top.find(name) == nullptr) continue;
    const YamlSection section = top.section(*top.find(name), name, keys);
    section.refuse_blanks();
    Profile::fields(
        [&, &wanted = name](const char* in, const char* key, auto& member) {
          if (in == wanted && section.find(key) != nullptr) read_member(section, key, member);
        },
        profile);
  }
  return profile;
}

void emit_sections(YAML::Emitter& out, const Profile& profile, const Profile* base) {
  std::string_view open;
  Profile::fields(
      [&](const char* section, const char* key, const auto& member, const auto& inherited) {
        if (base != nullptr && member == inherited) return;
        if (open != section && !open.empty()) out << YAML::EndMap;
        if (std::exchange(open, section) != section) out << section << YAML::BeginMap;
        emit_key(out, key, member);
      },
      profile, base != nullptr ? *base : profile);
  if (!open.empty()) out << YAML::EndMap;
}

// Parses a file with several profiles. Each may extend an earlier one, and otherwise extends `root`.
Result<Profiles> parse_collection(const std::string& file, std::string_view text, const Profile& root) {
  const auto tree = parse_yaml(file, text);
  if (!tree) return tree.error();
  Mistakes mistakes;
  const YamlSection top(file, *tree, "a list of profiles", {"version", "profiles"}, mistakes);
  top.expect_version(kProfileVersion);
  Profiles profiles;
  for (const YamlNode& node : top.list("profiles")) {
    const YamlSection entry = top.section(node, "a profile", with_sections({"reference", "name", "extends"}));
    const auto base = profiles.find(entry.text("extends").value_or(""));
    Profile profile = with_overrides(base == profiles.end() ? root : base->second, entry);
    profile.name = entry.text("name").value_or("");
    profiles[entry.text("reference").value_or(profile.name)] = profile;
  }
  if (!mistakes.empty()) return mistakes.to_error();
  return profiles;
}

const Profiles& built_in() {
  static const Profiles profiles = *parse_collection("built-in profiles", embedded::built_in_profiles(), {});
  return profiles;
}

Result<Profile> load_with_bases(const std::string& reference, const std::string& named_in, const FileReader& read,
                                std::size_t depth) {
  if (built_in().contains(reference)) return built_in().at(reference);
  if (depth > kMaxExtendsDepth) return Error{fmt::format("{}: the profiles extend each other in a cycle", named_in)};
  const std::string dir = reference.starts_with('/') ? "" : dir_part(named_in);
  const bool is_file = contains(reference, "/") || reference.ends_with(".yaml") || reference.ends_with(".yml");
  const std::string file =
      is_file ? dir + reference : fmt::format("{}{}{}.yaml", dir, depth == 0 ? "profiles/" : "", reference);
  const auto text = read(file);
  if (!text) {
    std::vector<std::string> known;
    for (const Profile& each : built_in_profiles()) known.push_back(each.name);
    return Error{fmt::format("{}{}there is no profile '{}' ({}){}", named_in, named_in.empty() ? "" : ": ", reference,
                             text.error().message, did_you_mean(reference, known)),
                 fmt::format("Name a profile's file, or one of {}.", join(known, ", "))};
  }
  const auto tree = parse_yaml(file, *text);
  if (!tree) return tree.error();
  Mistakes mistakes;
  const YamlSection top(file, *tree, "a profile", with_sections({"version", "name", "extends"}), mistakes);
  top.expect_version(kProfileVersion);
  const auto base = load_with_bases(top.text("extends").value_or(""), file, read, depth + 1);
  if (!base) return base;
  Profile profile = with_overrides(*base, top);
  profile.name = top.text("name").value_or("");
  if (profile.name.empty()) profile.name = reference;
  if (!mistakes.empty()) return mistakes.to_error();
  return profile;
}

}  // namespace

const Profile& default_limits() { return built_in().at(""); }

const std::vector<Profile>& built_in_profiles() {
  static const auto named = [] {
    std::vector<Profile> all;
    for (const auto& [name, profile] : built_in()) {
      if (profile.is_named()) all.push_back(profile);
    }
    return all;
  }();
  return named;
}

const Profile* profile_of_gpu_model(std::string_view model) {
  // CUDA names a MIG instance after its GPU, of which it is only a part.
  if (contains(model, " MIG ")) return nullptr;
  const auto matches = [&](const std::string& pattern) { return matches_wildcard(model, pattern); };
  for (const Profile& profile : built_in_profiles()) {
    if (std::ranges::any_of(profile.gpu.model, matches)) return &profile;
  }
  return nullptr;
}

Result<Profile> load_profile(const std::string& reference, const std::string& named_in, const FileReader& read) {
  return load_with_bases(reference, named_in, read, 0);
}

std::string write_profile(const Profile& profile, const Profile* base) {
  YAML::Emitter out;
  out << YAML::BeginMap << "version" << kProfileVersion;
  emit_entry(out, "name", profile.name);
  if (base != nullptr && base->is_named()) emit_entry(out, "extends", base->name);
  emit_sections(out, profile, base);
  return yaml_document(out << YAML::EndMap);
}

Result<Profiles> load_profiles(const Inventory& inventory, const std::string& inventory_file, const FileReader& read) {
  Profiles profiles{{"", default_limits()}};
  for (const Device& device : inventory.devices()) {
    if (profiles.contains(device.profile)) continue;
    const auto profile = load_profile(device.profile, inventory_file, read);
    if (!profile) return profile.error();
    profiles[device.profile] = *profile;
  }
  return profiles;
}

std::string write_profiles(const Profiles& profiles) {
  YAML::Emitter out;
  out << YAML::BeginMap << "version" << kProfileVersion << "profiles" << YAML::BeginSeq;
  for (const auto& [reference, profile] : profiles) {
    emit_entry(out << YAML::BeginMap, "reference", reference);
    emit_entry(out, "name", profile.name);
    emit_sections(out, profile, nullptr);
    out << YAML::EndMap;
  }
  return yaml_document(out << YAML::EndSeq << YAML::EndMap);
}

Result<Profiles> parse_profiles(const std::string& file, std::string_view text) {
  return parse_collection(file, text, default_limits());
}

}  // namespace starctl

#include "playbooks/inventory/new_plan.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/os/files.h"
#include "core/text.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"
#include "playbooks/run_plan.h"

namespace starctl {

Outcome replace_plan_file(const std::string& path, const std::string& content) {
  std::error_code ignored;
  const std::string target =
      std::filesystem::is_symlink(path, ignored) ? std::filesystem::canonical(path, ignored).string() : path;
  const std::string draft = fmt::format("{}.{}.new", target, getpid());
  const mode_t mask = umask(0);
  umask(mask);
  struct stat old {};
  const mode_t mode = stat(target.c_str(), &old) == 0 ? old.st_mode & 0777U : 0666U & ~mask;
  Outcome written = write_file(draft, content, IfExists::refuse);
  if (written && (chmod(draft.c_str(), mode) != 0 || rename(draft.c_str(), target.c_str()) != 0))
    written = Error{fmt::format("cannot write {}: {}", path, errno_text(errno))};
  if (!written) unlink(draft.c_str());
  return written;
}

Result<std::string> design_text(const std::string& name) {
  if (const auto preset = preset_text(name == "zcube" ? "clos" : name)) return std::string(*preset);
  auto text = read_input_file(name);
  if (text) return text;
  auto known = preset_names();
  known.emplace_back("zcube");
  return Error{fmt::format("there is no design '{}'{}", name, did_you_mean(name, known)),
               fmt::format("Give a design's file, or one of {}.", join(known, ", "))};
}

Result<Inventory> generate_plan(const DesignChoices& choices, const std::string& name, const std::string& text) {
  DesignOverrides overrides = choices.overrides;
  std::erase_if(overrides, [](const auto& entry) { return entry.second.empty(); });
  if (choices.dual) overrides["dual"] = "true";
  if (name != "zcube") {
    if (!choices.n.empty() || !choices.k.empty()) return Error{"only zcube takes --n and --k"};
    const auto design = parse_design(name, text, overrides);
    return design ? generate_clos(*design) : design.error();
  }
  const int n = parse_number<int>(choices.n).value_or(0);
  const int k = parse_number<int>(choices.k).value_or(0);
  if (n < 2 || n > 1024 || k < 1 || k > 16) return Error{"zcube needs --n, from 2 to 1024, and --k, from 1 to 16"};
  for (const auto& [key, value] : overrides) {
    if (key != "name" && key != "transport" && key != "os" && key != "speed" && key != "mtu" && key != "profile")
      return Error{fmt::format("--n and --k give a zcube its shape, so it takes no --{}", replace_all(key, "_", "-"))};
  }
  overrides.try_emplace("name", fmt::format("zcube-{}-{}", n, k));
  const auto design = parse_design(name, text, overrides);
  return design ? generate_zcube(*design, n, k) : design.error();
}

Result<std::vector<DeviceId>> discovery_start(const Inventory& known, const Selection& selection) {
  auto start = select_devices(known, selection);
  if (!start) return start;
  for (std::size_t i = 0; i < known.devices().size() && selection.hosts.empty() && selection.racks.empty(); ++i) {
    if (!known.devices()[i].is_host()) start->push_back(id_at<DeviceId>(i));
  }
  std::erase_if(*start, [&](DeviceId id) { return !known[id].has_login(); });
  return start;
}

Result<std::vector<std::string>> save_plan(const Inventory& inventory, const std::filesystem::path& directory,
                                           bool force) {
  const std::vector<std::pair<std::string, std::string>> files = {
      {directory / kCablesFile, write_cable_sheet(inventory)},
      {directory / kClusterFile, write_cluster_file(inventory)}};
  std::error_code error;
  for (const auto& [path, content] : files) {
    if (force || !std::filesystem::exists(path, error)) continue;
    if (const auto old = read_input_file(path); !old || *old != content)
      return Error{path + " already exists and is different", "Name another directory, or replace it with --force."};
  }
  std::filesystem::create_directories(directory, error);
  if (error) return Error{fmt::format("cannot make {}: {}", directory.string(), error.message())};
  for (const auto& [path, content] : files) {
    if (const auto written = replace_plan_file(path, content); !written) return written.error();
  }
  return std::vector<std::string>{files[1].first, files[0].first};
}

}  // namespace starctl

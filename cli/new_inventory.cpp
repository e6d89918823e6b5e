#include "cli/new_inventory.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/escape.h"
#include "core/os/files.h"
#include "core/text.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"
#include "playbooks/run_plan.h"
#include "reports/json.h"
#include "reports/text.h"

namespace starctl {
namespace {

// Whole or not at all, and readable by whom the umask allows: a plan is for the whole team.
Outcome replace_file(const std::string& path, const std::string& content) {
  const std::string draft = fmt::format("{}.{}.new", path, getpid());
  const mode_t mask = umask(0);
  umask(mask);
  Outcome written = write_file(draft, content, IfExists::refuse);
  if (written && (chmod(draft.c_str(), 0666 & ~mask) != 0 || rename(draft.c_str(), path.c_str()) != 0))
    written = Error{fmt::format("cannot write {}: {}", path, errno_text(errno))};
  if (!written) unlink(draft.c_str());
  return written;
}

Result<std::vector<std::string>> write_inventory(const Inventory& inventory, const DestinationFlags& destination) {
  const std::filesystem::path folder(destination.folder);
  const std::vector<std::pair<std::string, std::string>> files = {
      {folder / kCablesFile, write_cable_sheet(inventory)}, {folder / kClusterFile, write_cluster_file(inventory)}};
  std::error_code error;
  for (const auto& [path, content] : files) {
    if (destination.force || !std::filesystem::exists(path, error)) continue;
    if (const auto old = read_input_file(path); !old || *old != content)
      return Error{path + " is already there, and differs", "Name another folder, or replace it with --force."};
  }
  std::filesystem::create_directories(folder, error);
  if (error) return Error{fmt::format("cannot make {}: {}", destination.folder, error.message())};
  for (const auto& [path, content] : files) {
    if (const auto written = replace_file(path, content); !written) return written.error();
  }
  return std::vector<std::string>{files[1].first, files[0].first};
}

}  // namespace

void DestinationFlags::add_to(CommandLine& command) {
  command.option("-o,--out", "DIR", folder, "The folder for cluster.yaml and cables.csv");
  command.flag("--force", force, "Replace those files if they are there");
}

Outcome DestinationFlags::require() const {
  return folder.empty() ? Outcome(Error{"a folder is needed", "Give one with -o DIR."}) : Done{};
}

Result<Exit> deliver(const Inventory& inventory, Production production, const DestinationFlags& destination,
                     const OutputFlags& output) {
  constexpr std::size_t kMostNotes = 50;
  if (!destination.folder.empty()) {
    auto files = write_inventory(inventory, destination);
    if (!files) return files.error();
    production.files = std::move(*files);
  }
  auto shown = production.notes;
  if (shown.size() > kMostNotes && !output.verbose) {
    shown.resize(kMostNotes);
    shown.push_back(
        fmt::format("and {}; -v or --json shows all", counted(production.notes.size() - kMostNotes, "more note")));
  }
  if (production.is_partial) shown.emplace_back("the plan is incomplete");
  print_error("starctl", {join(shown, "\n")});
  const Exit status = production.is_partial ? Exit::incomplete : Exit::passed;
  if (output.json) return print(inventory_as_json(inventory, production), status);
  if (production.files.empty()) return print(write_cable_sheet(inventory), status);
  return print(output.quiet ? ""
                            : fmt::format("{}Wrote {}.\n", inventory_as_text(inventory, output.style(STDOUT_FILENO)),
                                          printable(join(production.files, " and "))),
               status);
}

}  // namespace starctl

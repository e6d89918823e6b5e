#include "playbooks/rerun/failed_flows.h"

#include <algorithm>
#include <filesystem>

#include "core/escape.h"
#include "core/os/files.h"
#include "evidence/record_json.h"
#include "playbooks/run_folder.h"

namespace starctl {
namespace {

constexpr std::size_t kMostFlowsRemembered = 96;

void add_new(const std::vector<FlowName>& more, std::vector<FlowName>& flows) {
  for (const FlowName& flow : more) {
    if (std::ranges::count(flows, flow) == 0) flows.push_back(flow);
  }
}

}  // namespace

std::string failed_flows_file(const std::string& state_folder, const std::string& cluster) {
  return fmt::format("{}/failed-flows/{}.json", own_state_folder(state_folder),
                     replace_all(percent_encode(cluster), "/", "%2F"));
}

std::vector<FlowName> read_failed_flows(const std::string& file) {
  const auto text = read_file(file, Bytes{1 << 20});
  const auto record = text ? record_from_json(*text) : text.error();
  const auto* earlier = record ? std::get_if<EarlierFailures>(&*record) : nullptr;
  return earlier != nullptr ? earlier->flows : std::vector<FlowName>();
}

std::vector<FlowName> failed_flows_of(const RunResult& result) {
  std::vector<FlowName> flows;
  for (const HarmedFlows& harmed : result.sweep.harmed_flows) add_new(harmed.flows, flows);
  return flows;
}

void add_failed_flows(const std::string& file, const RunResult& result) {
  auto flows = failed_flows_of(result);
  if (flows.empty()) return;
  const std::size_t most = std::max(flows.size(), kMostFlowsRemembered);
  add_new(read_failed_flows(file), flows);
  flows.resize(std::min(flows.size(), most));
  std::error_code ignored;
  std::filesystem::create_directories(folder_part(file), ignored);
  static_cast<void>(
      write_file(file, record_to_json(EarlierFailures{flows}, std::chrono::system_clock::now()), IfExists::replace));
}

}  // namespace starctl

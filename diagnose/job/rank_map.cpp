#include "diagnose/job/rank_map.h"

#include <algorithm>
#include <cctype>

namespace starctl {

namespace {

constexpr int kLongestChainOfNames = 5;

bool appears_in(std::string_view path, std::string_view name) {
  const auto is_apart = [&](std::size_t at) {
    return at >= path.size() || std::isalnum(static_cast<unsigned char>(path[at])) == 0;
  };
  for (auto at = path.find(name); at != std::string_view::npos; at = path.find(name, at + 1)) {
    if (is_apart(at - 1) && is_apart(at + name.size())) return true;
  }
  return false;
}

// "gpu01.dmesg", "dmesg-gpu01.txt" or "gpu01_kern.log".
std::string_view name_before_extension(std::string_view path) {
  auto name = path.substr(path.rfind('/') + 1);
  for (const std::string_view word : {"dmesg", "kernel", "kern"}) {
    if (name.starts_with(word)) name.remove_prefix(std::min(word.size() + 1, name.size()));
    if (const auto at = name.find(word); at != std::string_view::npos && at > 0) name = name.substr(0, at - 1);
  }
  name = name.substr(0, name.find('.'));
  const bool is_a_name = name.find_first_of("0123456789") != std::string_view::npos &&
                         std::isalpha(static_cast<unsigned char>(name.front())) != 0;
  return is_a_name ? name : "";
}

bool starts_a_communicator(const LogEvent& event) {
  return event.is(LineRole::identity) && event.number(Slot::ranks) && event.number(Slot::rank);
}

}  // namespace

RankMap::RankMap(const std::deque<LogEvent>& clues, const HostAliases& aliases) : aliases_(aliases) {
  for (const LogEvent& event : clues) learn_names(event);
  learn_tasks(clues);
  learn_logs(clues);
  learn_nccl_ranks(clues);
  learn_launchers_ranks(clues);
  for (const auto& [rank, host] : host_of_rank_) hosts_.insert(host);
  std::erase_if(hosts_, is_an_address);
}

void RankMap::note_same(std::string_view name, std::string_view host) {
  if (name.empty() || host.empty() || name == host) return;
  const auto [known, is_new] = same_as_.try_emplace(name, host);
  if (!is_new && known->second != host) known->second = {};
}

void RankMap::learn_names(const LogEvent& event) {
  note_same(event.source.pod, event.source.host);
  note_same(event.source.address, event.source.host);
  if (!event.is(LineRole::identity)) return;
  if (event[Slot::pod].empty())
    return note_same(event[Slot::address], event.source.pid && event[Slot::pid].empty() ? event.source.host : "");
  note_same(event[Slot::address], event[Slot::pod]);
  same_as_[event[Slot::pod]] = event[Slot::host];
}

std::string_view RankMap::resolve(std::string_view name) const {
  for (int step = 0; step < kLongestChainOfNames && !name.empty(); ++step) {
    if (const auto alias = aliases_.find(name); alias != aliases_.end()) return alias->second;
    const auto same = same_as_.find(name);
    const auto short_name = is_an_address(name) ? name : name.substr(0, name.find('.'));
    const auto next = same != same_as_.end() && !same->second.empty() ? same->second : short_name;
    if (next == name) break;
    name = next;
  }
  return name;
}

// The host according to the line itself, its Slurm task or its file.
std::string_view RankMap::own_host(const LogEvent& event) const {
  const LogSource& source = event.source;
  for (const auto name : {event[Slot::host], event[Slot::pod], source.host, source.pod, source.address}) {
    if (!name.empty()) return resolve(name);
  }
  if (source.task && host_of_task_.contains(*source.task)) return host_of_task_.at(*source.task);
  return host_of_log_.contains(event.log) ? host_of_log_.at(event.log) : "";
}

void RankMap::learn_tasks(const std::deque<LogEvent>& clues) {
  for (const LogEvent& event : clues) {
    const auto task = event.number(Slot::task) ? event.number(Slot::task) : event.source.task;
    const bool is_sure = event.is(LineRole::identity) || event.source.pid;
    const auto host =
        event.is(LineRole::identity) && !event[Slot::host].empty() ? event[Slot::host] : event.source.host;
    if (!is_sure || host.empty() || !event[Slot::pod].empty()) continue;
    hosts_.insert(resolve(host));
    if (task) host_of_task_[*task] = resolve(host);
    if (event.source.pid) hosts_of_pid_[*event.source.pid].insert(resolve(host));
  }
}

std::string_view RankMap::host_in_path(const JobLog& log, bool is_a_kernel_log) const {
  if (!log.host.empty()) return log.host;
  std::string_view longest;
  for (const auto host : hosts_) {
    if (host.size() > longest.size() && appears_in(log.path, host)) longest = host;
  }
  return longest.empty() && is_a_kernel_log ? resolve(name_before_extension(log.path)) : longest;
}

// Finds the logs that belong to one host. Start-up lines prove that, but warnings from only one host do not.
void RankMap::learn_logs(const std::deque<LogEvent>& clues) {
  struct LogWriters {
    std::set<std::string_view> hosts;
    bool has_start_up = false;
    bool has_kernel_lines = false;
  };
  std::map<const JobLog*, LogWriters> logs;
  for (const LogEvent& event : clues) {
    LogWriters& writers = logs[event.log];
    if (event.source.pid || event.source.task || event.is(LineRole::identity)) writers.hosts.insert(own_host(event));
    writers.has_start_up = writers.has_start_up || (event.source.pid && starts_a_communicator(event));
    writers.has_kernel_lines = writers.has_kernel_lines || event.is_kernel_line();
  }
  for (auto& [log, writers] : logs) {
    writers.hosts.erase("");
    if (writers.hosts.size() > 1) continue;
    const bool is_its_own = writers.has_start_up && logs.size() > 1 && hosts_.size() > 1 && !writers.hosts.empty();
    const auto host = is_its_own ? *writers.hosts.begin() : host_in_path(*log, writers.has_kernel_lines);
    if (!host.empty()) host_of_log_[log] = host;
  }
}

// Ranks in the largest communicator are global ranks, unless the job has more GPUs than that communicator.
void RankMap::learn_nccl_ranks(const std::deque<LogEvent>& clues) {
  std::set<std::pair<std::string_view, std::string_view>> gpus;
  for (const LogEvent& event : clues) {
    if (!starts_a_communicator(event)) continue;
    world_size_ = std::max(world_size_, *event.number(Slot::ranks));
    gpus.emplace(own_host(event), event[Slot::device]);
  }
  const auto is_beyond = [&](const LogEvent& event) { return event.source.rank >= world_size_; };
  if (gpus.size() > world_size_ || std::ranges::any_of(clues, is_beyond)) world_size_ = 0;
  for (const LogEvent& event : clues) {
    if (!starts_a_communicator(event) || event.number(Slot::ranks) != world_size_ || !event.source.pid) continue;
    const JobRank rank = *event.number(Slot::rank);
    if (!rank_of_process_.try_emplace({own_host(event), *event.source.pid}, rank).second) continue;
    host_of_rank_[rank] = own_host(event);
    bus_of_rank_[rank] = event[Slot::device];
  }
}

// torchrun's summary gives a host, a rank and a process on three lines.
void RankMap::learn_launchers_ranks(const std::deque<LogEvent>& clues) {
  std::map<std::pair<const JobLog*, std::size_t>, std::pair<std::string_view, std::optional<JobRank>>> summaries;
  for (const LogEvent& event : clues) {
    if (const auto host = own_host(event); event.source.rank && !host.empty() && !event.is(LineRole::exit)) {
      host_of_rank_.try_emplace(*event.source.rank, host);
      if (event.source.pid) rank_of_process_.try_emplace({host, *event.source.pid}, *event.source.rank);
    }
    if (!event.is(LineRole::identity) || starts_a_communicator(event)) continue;
    auto& [host, rank] = summaries[{event.log, event.source.hash()}];
    if (!event[Slot::host].empty() || !event[Slot::address].empty())
      host = resolve(event[event[Slot::host].empty() ? Slot::address : Slot::host]);
    if (event.number(Slot::rank) && !host.empty()) {
      rank = event.number(Slot::rank);
      host_of_rank_[*rank] = host;
      const JobRank before = std::min({event.number(Slot::local_rank).value_or(0), *rank, 64U});
      for (JobRank sibling = *rank - before; sibling < *rank; ++sibling) host_of_rank_.try_emplace(sibling, host);
    }
    if (const auto pid = event.number(Slot::pid); pid && rank) {
      rank_of_process_[{host, *pid}] = *rank;
      hosts_of_pid_[*pid].insert(host);
    }
  }
}

Event RankMap::identify(const LogEvent& log_event) const {
  Event event{&log_event, own_host(log_event),
              log_event.number(Slot::rank) ? log_event.number(Slot::rank) : log_event.source.rank,
              log_event.number(Slot::pid) ? log_event.number(Slot::pid) : log_event.source.pid,
              resolve(log_event[Slot::peer])};
  if (event.host.empty() && event.pid && hosts_of_pid_.contains(*event.pid) && hosts_of_pid_.at(*event.pid).size() == 1)
    event.host = *hosts_of_pid_.at(*event.pid).begin();
  if (event.pid && rank_of(event.host, *event.pid)) event.rank = rank_of(event.host, *event.pid);
  // Older releases of PyTorch log only the rank within the group. In the default group, that is the global rank.
  const bool is_default_group = log_event[Slot::group].empty() || log_event[Slot::group] == "0";
  if (!event.rank && is_default_group && !log_event.is(LineRole::status))
    event.rank = log_event.number(Slot::group_rank);
  if (const auto local = log_event.source.local_rank; !event.rank && local && *local < ranks_on(event.host).size())
    event.rank = ranks_on(event.host).front() + *local;
  if (event.host.empty() && event.rank) event.host = host_of(*event.rank);
  return event;
}

std::string_view RankMap::host_of(JobRank rank) const {
  return host_of_rank_.contains(rank) ? host_of_rank_.at(rank) : "";
}

// NCCL writes 0000:18:00.0 as 18000.
std::string RankMap::gpu_of(JobRank rank) const {
  const std::string bus(bus_of_rank_.contains(rank) ? bus_of_rank_.at(rank) : "");
  if (bus.empty() || bus.size() > 9) return "";
  const std::string padded = std::string(9 - bus.size(), '0') + bus;
  return fmt::format("{}:{}:{}.{}", padded.substr(0, 4), padded.substr(4, 2), padded.substr(6, 2), padded.back());
}

std::optional<JobRank> RankMap::rank_of(std::string_view host, std::uint32_t pid) const {
  const auto found = rank_of_process_.find({host, pid});
  return found == rank_of_process_.end() ? std::nullopt : std::optional(found->second);
}

bool RankMap::knows_processes_of(std::string_view host) const {
  const auto found = rank_of_process_.lower_bound({host, 0});
  return found != rank_of_process_.end() && found->first.first == host;
}

std::vector<JobRank> RankMap::ranks_on(std::string_view host) const {
  std::vector<JobRank> ranks;
  for (const auto& [rank, its_host] : host_of_rank_) {
    if (its_host == host) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace starctl

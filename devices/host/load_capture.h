#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "evidence/load_facts.h"

namespace starctl {

std::vector<CaptureItem> load_capture_items(Occasion occasion);
HostSample read_load_capture(const LoadCapture& capture);

// Returns each vendor's command to sample GPUs, for a host whose GPUs were not read. add_soak_output takes the answers.
std::vector<CaptureItem> gpu_sampler_items();
// Wraps a site's command so that it runs until it ends or the time is up. The end of its output is kept.
std::vector<std::string> site_load_command(const std::string& line, Millis duration, std::size_t rank,
                                           const std::vector<std::string>& hosts);
void add_soak_output(Captured output, SoakFacts& facts);

struct SiteLoadResult {
  int exit_status = 0;
  bool reached_time_limit = false;  // it ran for the whole duration, and was stopped
  Millis silent_for{};              // the time from its last output to its end
  std::string_view printed;
};
Result<SiteLoadResult> read_site_load(const Captured& output);

}  // namespace starctl

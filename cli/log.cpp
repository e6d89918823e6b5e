#include "cli/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/escape.h"

namespace starctl {

void log_detail(const std::string& message) {
  static spdlog::logger logger = [] {
    spdlog::logger made("starctl", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%H:%M:%S.%e %v");
    return made;
  }();
  logger.info(printable(message));
}

}  // namespace starctl

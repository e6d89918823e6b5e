#include "checks/bmc/bmc_parts.h"

namespace starctl::checks {
namespace {

// The worse of the BMC's own word and what the reading's limits say.
Health health_of(const BmcPart& part, bool upper) {
  // Some BMCs write 0 for a limit that they lack.
  const auto passes = [&](std::optional<double> limit) {
    return part.reading && limit && *limit > 0 && (upper ? *part.reading >= *limit : *part.reading < *limit);
  };
  if (passes(part.critical_at) || part.state == "powered off") return Health::critical;
  if (passes(part.warning_at) || part.state == "UnavailableOffline") return std::max(part.health, Health::warning);
  const bool is_within_limits = part.reading && (part.critical_at > 0.0 || part.warning_at > 0.0);
  return part.health == Health::unknown && is_within_limits ? Health::ok : part.health;
}

}  // namespace

bool has_bmc(const Host& host) {
  const bool has = host.cluster.context.pasted || !host.cluster.inventory[host.id].bmc.empty();
  if (!has) host.on().skip("the inventory names no BMC");
  return has;
}

void judge_bmc_parts(const Host& host, const Fact<std::vector<BmcPart>>& parts, std::string_view noun, bool upper) {
  if (!has_bmc(host) || !host.has(parts)) return;
  std::size_t sound = 0;
  std::size_t present = 0;
  for (const BmcPart& part : *parts) {
    const Health health = health_of(part, upper);
    if (part.is_absent() || (health == Health::unknown && part.state != "Enabled")) continue;
    ++present;
    const std::string observed =
        fmt::format("{}{}{}", name_of(health), part.state.empty() || part.state == "Enabled" ? "" : ", " + part.state,
                    part.reading ? ", reading " + decimal(*part.reading, 1) : "");
    if (health == Health::critical) host.on(part.name).fail("OK", observed);
    if (health == Health::warning) host.on(part.name).warn("OK", observed);
    if (health == Health::unknown) host.on(part.name).error({"the BMC does not tell its health"});
    sound += health == Health::ok ? 1 : 0;
  }
  if (const auto& gap = host.facts.bmc.gap) {
    host.on().error(*gap);
  } else if (present == 0) {
    host.on().skip(fmt::format("the BMC tells the health of no {}", noun));
  } else if (sound == present) {
    host.on().pass(fmt::format("every {} is OK", noun));
  }
}

}  // namespace starctl::checks

#include "checks/link/links.h"

namespace starctl::checks {
namespace {

PortResult loss_of_link(const Link& link) {
  if (link.ends[0] == nullptr || link.ends[1] == nullptr) return skipped("only one end is read");
  const Decibels limit = link.cluster.limits.max_optical_loss;
  PortResult result = skipped("one or both ends do not report optical power");
  bool may_exceed_limit = false;
  Decibels worst = limit;
  for (std::size_t to = 0; to < 2; ++to) {
    const auto loss = optical_loss(*link.ends.at(1 - to), *link.ends.at(to));
    if (!loss) continue;
    may_exceed_limit = may_exceed_limit || loss->most > limit;
    if (loss->least > worst) {
      worst = loss->least;
      result = failed("at most " + to_string(limit),
                      fmt::format("{}{} from {} to {}", loss->least == loss->most ? "" : "at least ", to_string(worst),
                                  link.device(1 - to).name, link.device(to).name));
    } else if (result.status != Status::fail) {
      result =
          may_exceed_limit
              ? skipped("the lane mapping of a breakout module is unknown, so the loss may be above or below the limit")
              : passed("within " + to_string(limit));
    }
  }
  return result;
}

}  // namespace

Check link_loss() {
  return {{.id = "link.loss",
           .summary = "the optical loss of every fibre is within the limit",
           .reads = "The Tx power at one end minus the Rx power at the other end, for each lane.",
           .why = "A strong transmitter can hide a dirty connector, because the Rx power stays within its limits.",
           .remedy = "Clean the connectors at both ends and at any patch panel. Check the fibre for tight bends."},
          each_link(loss_of_link)};
}

}  // namespace starctl::checks

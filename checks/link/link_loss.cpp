#include <array>

#include "checks/declarations.h"
#include "checks/link/links.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

Opinion loss_of_link(const Link& link) {
  if (link.ends[0] == nullptr || link.ends[1] == nullptr) return moot("only one end is read");
  const std::array<std::optional<Decibels>, 2> arriving = {optical_loss(*link.ends[1], *link.ends[0]),
                                                           optical_loss(*link.ends[0], *link.ends[1])};
  const std::size_t worse = arriving[1] > arriving[0] ? 1 : 0;
  const auto loss = arriving.at(worse);
  const Decibels limit = link.cluster.limits.max_optical_loss;
  if (!loss) return moot("its ends do not both give their light");
  if (*loss <= limit) return fine("within " + to_string(limit));
  return bad("at most " + to_string(limit),
             concat(to_string(*loss), " from ", link.device(1 - worse).name, " to ", link.device(worse).name));
}

}  // namespace

Check link_loss() {
  return {{.id = "link.loss",
           .needs = Needs::links,
           .weight = Weight::fault,
           .summary = "no fibre loses more light than the limit",
           .reads = "One end's transmitted power less the other's received power, lane by lane.",
           .why = "Strong light can arrive through a dirty connector and still be within the limits of its receiver.",
           .remedy = "Clean the connectors at both ends and at any panel between; look for a tight bend."},
          each_link(loss_of_link)};
}

}  // namespace starctl::checks

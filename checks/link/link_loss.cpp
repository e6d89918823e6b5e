#include "checks/link/links.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

Opinion loss_of_link(const Link& link) {
  if (link.ends[0] == nullptr || link.ends[1] == nullptr) return moot("only one end is read");
  const Decibels limit = link.cluster.limits.max_optical_loss;
  Opinion opinion = moot("its ends do not both give their light");
  bool is_open = false;
  Decibels worst = limit;
  for (std::size_t to = 0; to < 2; ++to) {
    const auto loss = optical_loss(*link.ends.at(1 - to), *link.ends.at(to));
    if (!loss) continue;
    is_open = is_open || loss->most > limit;
    if (loss->least > worst) {
      worst = loss->least;
      opinion = bad("at most " + to_string(limit),
                    fmt::format("{}{} from {} to {}", loss->least == loss->most ? "" : "at least ", to_string(worst),
                                link.device(1 - to).name, link.device(to).name));
    } else if (opinion.status != Status::fail) {
      opinion =
          is_open
              ? moot("it is not known which lanes of a split module meet, and the loss may be either side of the limit")
              : fine("within " + to_string(limit));
    }
  }
  return opinion;
}

}  // namespace

Check link_loss() {
  return {{.id = "link.loss",
           .summary = "no fibre loses more light than the limit",
           .reads = "One end's transmitted power less the other's received power, lane by lane.",
           .why = "Strong light can arrive through a dirty connector and still be within the limits of its receiver.",
           .remedy = "Clean the connectors at both ends and at any panel between; look for a tight bend."},
          each_link(loss_of_link)};
}

}  // namespace starctl::checks

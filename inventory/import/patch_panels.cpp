#include "inventory/import/patch_panels.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.h"

namespace starctl {
namespace {

class PanelTracer {
 public:
  explicit PanelTracer(const std::vector<Patch>& patches) : patches_(patches) {
    for (std::size_t place = 0; place < patches.size() * 2; ++place) {
      const Patch::End& end = end_at(place);
      if (end.kind != Termination::interface) sides_[{end.device, end.kind}].emplace(number_in(end.port), place);
    }
  }

  const Patch::End& end_at(std::size_t place) const { return patches_[place / 2].ends.at(place % 2); }

  // Follows the patch cables from an interface to the interface at the far end. An end's index is 2 * cable + side.
  Result<std::size_t> trace(std::size_t from) {
    std::vector<std::string> positions;  // front ports that were entered on the way into a shared rear port
    std::size_t at = from ^ 1U;
    for (std::size_t hops = 0; end_at(at).kind != Termination::interface; ++hops) {
      const Patch::End& end = end_at(at);
      const bool at_front = end.kind == Termination::front_port;
      const auto& rears = sides_[{end.device, Termination::rear_port}];
      const auto& fronts = sides_[{end.device, Termination::front_port}];
      const bool shares_rear_port = rears.size() == 1 && (at_front ? fronts.size() > 1 : !positions.empty());
      std::string number = number_in(end.port);
      if (shares_rear_port && at_front) positions.push_back(std::exchange(number, rears.begin()->first));
      if (shares_rear_port && !at_front) {
        number = positions.back();
        positions.pop_back();
      }
      const auto& other_side = at_front ? rears : fronts;
      if (other_side.count(number) != 1 || hops > patches_.size())
        return Error{
            fmt::format("the path from {}:{} is lost at {}:{}, and is left out; patch it through, or import NetBox's "
                        "interfaces, which include the panel's internal mapping",
                        end_at(from).device, end_at(from).port, end.device, end.port)};
      at = other_side.find(number)->second ^ 1U;
    }
    return at;
  }

 private:
  static std::string number_in(std::string name) {
    std::erase_if(name, [](char letter) { return !is_digit(letter) && letter != '/'; });
    return name.substr(std::min(name.find_first_not_of('0'), name.size()));
  }

  const std::vector<Patch>& patches_;
  std::map<std::pair<std::string, Termination>, std::multimap<std::string, std::size_t>> sides_;
};

}  // namespace

Termination termination_named(std::string_view type) {
  const std::string plain = lowercase(type);
  if (contains(plain, "front")) return Termination::front_port;
  if (contains(plain, "rear")) return Termination::rear_port;
  return contains(plain, "console") || contains(plain, "power") || contains(plain, "circuit") ? Termination::other
                                                                                              : Termination::interface;
}

void add_through_panels(const std::vector<Patch>& patches, Listing& listing) {
  PanelTracer tracer(patches);
  std::size_t joined = 0;
  for (std::size_t from = 0; from < patches.size() * 2; ++from) {
    const Patch::End& near = tracer.end_at(from);
    if (near.kind != Termination::interface) continue;
    const auto to = tracer.trace(from);
    if (!to) listing.note(patches[from / 2].line, to.error().message);
    listing.is_partial = listing.is_partial || !to;
    if (!to || *to < from) continue;
    const Patch::End& far = tracer.end_at(*to);
    listing
        .add({listing.device(near.device), near.port}, {listing.device(far.device), far.port}, patches[from / 2].line)
        .label = patches[from / 2].label;
    ++joined;
  }
  if (!patches.empty())
    listing.note(0, fmt::format("{} became {}, assuming that each panel's ports run straight through",
                                counted(patches.size(), "patch cable"), counted(joined, "link")));
}

}  // namespace starctl

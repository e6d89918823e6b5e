#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/fact_tree.h"
#include "inventory/cabling/listing.h"

namespace starctl {

// Collects pages of NetBox's cables, interfaces and devices, in any order. It reads the formats of NetBox 2 to 4.
class NetboxPages {
 public:
  // Returns the URL of the next page, which is blank after the last.
  Result<std::string> add(std::string_view json);

  bool empty() const { return lists_.empty(); }

  // A filter that only the list of cables or of devices knows must also apply to the other lists.
  void keep_only_listed_cables() { keeps_only_listed_cables_ = true; }
  void keep_only_cables_of(const NetboxPages& devices);

  // If there are pages of interfaces, NetBox's own trace through patch panels is used.
  void add_to(Listing& listing) const;

 private:
  using PortName = std::pair<std::string, std::string>;  // the device and its port

  struct End {
    PortName name;
    Termination kind = Termination::interface;
    std::size_t leg = 0;
    std::size_t legs = 1;
  };
  struct Link {
    std::array<End, 2> ends;
    std::string label{};

    bool is_direct() const { return ends[0].kind == Termination::interface && ends[1].kind == Termination::interface; }
  };
  struct Interface {
    std::vector<PortName> endpoints{};  // where NetBox's trace leads
    std::string label{};
    std::optional<Speed> speed{};
    std::optional<std::size_t> lanes{};
    std::optional<Transport> transport{};
    bool is_for_management = false;
    bool has_set_speed = false;  // otherwise its speed is the most that its cage can do
  };
  struct Tracing {
    std::set<PortName> done;
    std::map<PortName, std::vector<End>> patched{};  // the ports whose cable leads into a panel, with their legs
  };
  struct List {
    std::size_t promised = 0;  // the total that NetBox reports for all pages
    std::set<std::string> ids{};
  };

  void add_cable(const FactTree& cable);
  void add_interface(const FactTree& interface);
  const Interface& interface_at(const PortName& name) const;
  std::vector<Link> links(std::vector<std::string>& gaps) const;
  void add_traced_links(std::vector<Link>& links, std::vector<std::string>& gaps) const;
  Outcome add_trace_from(const PortName& name, Tracing& tracing, std::vector<Link>& links) const;
  void add_link(const Link& link, Listing& listing) const;

  std::map<std::string, List> lists_;
  std::vector<Link> cables_;
  std::map<PortName, Interface> interfaces_;
  std::map<std::string, ListedDevice> devices_;
  std::vector<AsideRow> set_apart_;
  std::set<PortName> settled_;     // the ports of the cables that are set apart or left out
  std::vector<std::string> gaps_;  // notes that make the import incomplete
  bool keeps_only_listed_cables_ = false;
  std::optional<std::set<std::string>> chosen_devices_;
};

}  // namespace starctl

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/fact_tree.h"
#include "inventory/import/patch_panels.h"

namespace starctl {

// Collects pages of NetBox's cables, interfaces and devices, in any order. It reads the formats of NetBox 2 to 4.
class NetboxPages {
 public:
  // Returns the URL of the next page, which is blank after the last.
  Result<std::string> add(std::string_view json);

  bool empty() const { return lists_.empty(); }

  // If there are pages of interfaces, NetBox's own trace through patch panels is used.
  void add_to(Listing& listing) const;

 private:
  struct List {
    std::size_t promised = 0;  // the total that NetBox reports for all pages
    std::set<std::string> ids{};
  };

  void add_cable(const FactTree& cable);
  void add_interface(const FactTree& interface);
  // Adds everything except the cables: the devices' roles, and notes on what was skipped or is missing.
  void describe(Listing& listing, std::vector<std::string> gaps) const;

  std::map<std::string, List> lists_;
  std::vector<std::pair<Patch, std::optional<Speed>>> traced_;  // end-to-end links, from the pages of interfaces
  std::vector<Patch> cables_;
  std::map<std::string, ListedDevice> devices_;
  std::set<std::pair<std::string, std::string>> management_ports_;
  std::vector<std::string> notes_;
  std::vector<std::string> gaps_;  // notes that make the import incomplete
  bool is_infiniband_ = false;
};

}  // namespace starctl

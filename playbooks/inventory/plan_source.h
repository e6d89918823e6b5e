#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "devices/parsing/reading.h"
#include "evidence/subnet_facts.h"
#include "inventory/cabling/survey.h"
#include "inventory/import/csv_sheet.h"
#include "inventory/import/netbox.h"

namespace starctl {

// Collects cables from files in any supported format. The format is detected from the content.
class PlanSources {
 public:
  PlanSources(SheetOptions options, NodeNames node_names)
      : options_(std::move(options)), node_names_(std::move(node_names)) {}

  void add(const std::string& file, std::string_view bytes);
  NetboxPages& netbox(const std::string& source);

  Listing finish() &&;

 private:
  void add_text(const SheetText& sheet);
  void add_subnet_dump(const Reading<Subnet>& subnet);

  SheetOptions options_;
  NodeNames node_names_;
  NetboxPages netbox_;
  std::vector<std::string> netbox_sources_;
  Listing listing_;
};

}  // namespace starctl

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "inventory/cabling/survey.h"
#include "inventory/import/netbox.h"
#include "inventory/import/sheet.h"

namespace starctl {

// Collects cables from files in any supported format. The format is detected from the content.
class PlanSources {
 public:
  PlanSources(SheetOptions options, NodeNames node_names)
      : options_(std::move(options)), node_names_(std::move(node_names)) {}

  void add(const std::string& file, std::string_view bytes);
  void add_text(const std::string& file, std::string_view text);  // already decoded
  NetboxPages& netbox(const std::string& source);

  Listing finish() &&;

 private:
  SheetOptions options_;
  NodeNames node_names_;
  NetboxPages netbox_;
  std::vector<std::string> netbox_sources_;
  Listing listing_;
};

}  // namespace starctl

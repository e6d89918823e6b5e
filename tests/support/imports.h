#pragma once

#include <string>
#include <vector>

#include "inventory/import/sheet.h"

namespace starctl {

// Everything that `inventory import` makes of some files, for assertions.
struct Import {
  Import(const std::vector<std::string>& files, const SheetOptions& sheet = {}, const ImportOptions& options = {});

  std::string error;                   // with its remedy
  std::vector<std::string> cables;     // "gpu01:rail0 leaf1:swp1", and then its speed and label if it has them
  std::string devices;                 // "host gpu[01-02]; leaf leaf1"
  std::string planes;                  // "compute roce 8; storage infiniband 2"
  std::vector<std::string> set_apart;  // "bmc gpu01:BMC oob1:1"
  std::string notes;
  std::string cluster_file;
  Listing listing;
};

}  // namespace starctl

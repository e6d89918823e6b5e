#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "checks/finding.h"
#include "evidence/cluster_facts.h"
#include "inventory/cabling/cabling_diff.h"
#include "inventory/design/design.h"
#include "inventory/import/sheet.h"

namespace starctl {

// A preset with flags, as `inventory generate` takes them.
Inventory generated(const std::string& preset, const DesignOverrides& overrides = {});

// As `inventory import` reads a file. The notes go to `notes`.
Result<Inventory> imported(std::string_view bytes, const SheetOptions& sheet = {}, const ImportOptions& options = {},
                           std::vector<std::string>* notes = nullptr);

// Both files, for comparing two inventories whole.
std::string written(const Inventory& inventory);
// ASCII, as Windows saves "Unicode text".
std::string as_utf16(std::string_view text);

CablingDiff compared_with(const Inventory& plan, const Survey& survey);

// "miswired h1:rail0 leaf1:p0>leaf1:p1", sorted.
std::vector<std::string> differences_in(const CablingDiff& diff);

// The checks of the cabling and of the links, on what a scan has read.
std::vector<Finding> judge_fabric(const Inventory& plan, const ClusterFacts& facts);

}  // namespace starctl

#pragma once

#include "devices/isolation.h"
#include "reports/style.h"

namespace starctl {

// Returns the worst result of the changes, in the order fail, incomplete, refused, pass.
Overall overall_of(const std::vector<ChangeReport>& reports);

std::string changes_as_text(const std::vector<ChangeReport>& reports, const TextStyle& style);
std::string changes_as_json(const std::vector<ChangeReport>& reports);

// An isolation from the journal, with its current state on the devices.
struct ListedIsolation {
  Isolation isolation;
  bool has_come_back = false;  // it is in service again without a `restore`, such as after a reboot
  std::string unread{};        // why the devices could not be read
};

std::string isolations_as_text(const std::vector<ListedIsolation>& isolations, const TextStyle& style);
std::string isolations_as_json(const std::vector<ListedIsolation>& isolations);

// Shared with the report of `configure`.
Overall overall_of(ChangeEnd end);
std::string headline_of(ChangeEnd end, Overall overall, const std::string& summary, const TextStyle& style);
std::string objections_as_text(const std::vector<Objection>& refusals, const std::vector<Objection>& overridden,
                               const TextStyle& style);

}  // namespace starctl

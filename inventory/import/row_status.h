#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "inventory/import/cable_row.h"

namespace starctl {

// Decides from a table's status and remarks which of its rows are cancelled.
class RowStatuses {
 public:
  enum class Meaning : std::uint8_t { in_service, out_of_service, unclear };

  explicit RowStatuses(Listing& listing) : listing_(listing) {}

  // Refuses a status that may mean either.
  bool is_out_of_service(const CableRow& row);
  // Notes each status, with its count and what became of its rows.
  void finish();

 private:
  struct Tally {
    Meaning meaning = Meaning::in_service;
    std::size_t rows = 0;
  };

  Listing& listing_;
  std::map<std::string, Tally> statuses_;
  std::map<std::string, Meaning> remarks_;
};

}  // namespace starctl

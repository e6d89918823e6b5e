#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/enum_names.h"

// What an import understood of its sources, so that the user can check it.
namespace starctl {

// Why a row is not a cable of the plan.
enum class Aside : std::uint8_t { power, bmc, console, management, out_of_service, no_device };
constexpr auto enum_names(Aside /*tag*/) {
  return names("power", "bmc", "console", "management", "out_of_service", "no_device");
}

struct AsideRow {
  Aside reason = Aside::power;
  std::string source;
  int line = 0;                     // 0 if the source has no rows
  std::array<std::string, 2> ends;  // DEVICE:PORT, as the source has them
};

struct ColumnAccount {
  std::size_t number = 0;  // from 1
  std::string heading;
  std::string field;  // as --map names it; empty if the column is not used
  std::string example{};
};

struct TableAccount {
  std::string source;
  int header_line = 0;     // 0 if the table has no header
  std::string encoding{};  // empty for Unicode
  std::vector<ColumnAccount> columns{};
};

struct ImportAccount {
  std::vector<TableAccount> tables;
  std::vector<AsideRow> set_apart;
};

}  // namespace starctl

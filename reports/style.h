#pragma once

#include <string>
#include <string_view>

#include "checks/finding.h"
#include "core/text.h"

namespace starctl {

struct TextStyle {
  bool colour = false;
  bool verbose = false;  // passes are listed, and nothing is cut short
  bool quiet = false;    // only problems are printed

  std::string bold(std::string_view text) const { return paint("1", text); }
  std::string dim(std::string_view text) const { return paint("2", text); }
  std::string as(Status status, std::string_view text) const {
    constexpr std::array<std::string_view, 5> kCodes = {"32", "2", "33", "1;35", "1;31"};  // ANSI colours, by Status
    return paint(kCodes.at(static_cast<std::size_t>(status)), text);
  }

 private:
  std::string paint(std::string_view code, std::string_view text) const {
    return colour ? fmt::format("{}{}m{}{}", "\x1B[", code, text, "\x1B[0m") : std::string(text);
  }
};

}  // namespace starctl

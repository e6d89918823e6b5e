#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/enum_names.h"
#include "core/units.h"

// What the controller asks a device to read, and the raw answer. Answers are stored in run folders as they are,
// so their field names are part of that format.
namespace starctl {

enum class Source : std::uint8_t {
  files,      // the content of each file that matches a glob in `arguments`
  links,      // the resolved path of each match
  command,    // `arguments` is the program and its arguments; no shell is involved
  topology,   // hwloc's XML
  addresses,  // a line "INTERFACE ADDRESS/PREFIX" for each IPv4 address
};
constexpr auto enum_names(Source /*tag*/) { return names("files", "links", "command", "topology", "addresses"); }

struct CaptureItem {
  std::string name;
  Source source = Source::files;
  std::vector<std::string> arguments{};
  bool root_if_refused = false;  // a command that fails as the login user is run again through sudo

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("source", self.source);
    field("arguments", self.arguments);
    field("root_if_refused", self.root_if_refused);
  }
};

struct CapturedFile {
  std::string path;
  std::string content{};
  std::string error{};

  static void fields(auto& self, auto&& field) {
    field("path", self.path);
    field("content", self.content);
    field("error", self.error);
  }
};

enum class CaptureEnd : std::uint8_t { complete, not_installed, needs_root, timed_out, too_large, failed };
constexpr auto enum_names(CaptureEnd /*tag*/) {
  return names("complete", "not_installed", "needs_root", "timed_out", "too_large", "failed");
}

struct Captured {
  std::string name;
  CaptureEnd end = CaptureEnd::complete;
  std::string command{};
  std::int32_t exit_status = 0;
  std::string out{};
  std::string err{};
  std::vector<CapturedFile> files{};
  Micros took{};

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("end", self.end);
    field("command", self.command);
    field("exit_status", self.exit_status);
    field("out", self.out);
    field("err", self.err);
    field("files", self.files);
    field("took_us", self.took);
  }
};

constexpr std::size_t kMaxCapturedBytes = std::size_t{4} << 20U;

}  // namespace starctl

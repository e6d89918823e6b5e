#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/formats/fact_tree.h"
#include "evidence/device_facts.h"
#include "reports/model/inspection.h"

namespace starctl {

// What an output is about. Two outputs of one host about the same subject are judged separately.
enum class PasteSubject : std::uint8_t {
  gpus,
  nvlinks,
  nvlink_errors,
  gpu_topology,
  peer_access,
  dcgm,
  fabric_manager,
  kernel,
  pci,
  adapters,
  link,
  optics,
  counters,
  bmc,
  ports,
  benchmark
};

// One command's output, recognised.
struct PastedOutput {
  std::string_view kind;
  PasteSubject subject{};
  std::string label;  // its heading, or what it measured, such as a NIC's name; may be blank
  FactTree tree;
  std::string cut_short;                     // why the output is incomplete; empty if it is complete
  std::function<void(DeviceFacts&)> add_to;  // stores what was parsed in a host's facts
};

struct PastedHost {
  std::string name;  // empty if the text does not name the host
  std::vector<PastedOutput> outputs{};
  std::string last_output_line{};       // the last line, if no output was recognised
  std::vector<std::string> failures{};  // the error messages of commands that failed
  std::vector<UnreadText> unread{};     // moved to Paste::unread at the end
  bool is_listed = false;               // a heading or a prefix names it, so it should have printed something
};

struct Paste {
  std::vector<PastedHost> hosts{};  // empty if nothing is recognised
  std::vector<UnreadText> unread{};
};

// Splits pasted terminal text into each host's command outputs, and parses them. Fails only if it is over a size limit.
Result<Paste> read_paste(std::string_view text);

std::vector<std::string> paste_kinds();

}  // namespace starctl

#include "agent/probe_packet.h"
#include "core/dates.h"
#include "core/escape.h"
#include "core/host_set.h"
#include "core/protocol/frame.h"
#include "core/protocol/relay_lines.h"
#include "devices/linux/lldp.h"
#include "devices/parsing/shell_steps.h"
#include "devices/redfish/redfish.h"
#include "devices/slurm/slurm_state.h"
#include "evidence/record_json.h"
#include "playbooks/judge/digest.h"
#include "playbooks/judge/judge.h"
#include "reports/merge/aliases.h"
#include "tests/fuzz/targets.h"

namespace starctl::fuzz {

// A line of a run's evidence reaches every reader of what a host, a switch or a BMC answers.
void record(std::string_view bytes) {
  auto parsed = record_from_json(bytes);
  if (!parsed) return ignore(manifest_from_json(bytes));
  const RunPlan& plan = stored_plan();
  ClusterFacts facts = empty_facts(plan);
  for (DeviceFacts& device : facts.devices) device.login = Done{};
  for (auto& [stage, end] : facts.stages) end = StageEnd::finished;
  if (digest(plan.inventory, std::move(*parsed), facts)) ignore(judge_run(plan, facts));
}

void wire(std::string_view bytes) {
  // Once as it is, and once behind a length that is right.
  const auto size = static_cast<std::uint32_t>(bytes.size());
  for (const auto& stream :
       {std::string(bytes),
        fmt::format("{}{}", std::string_view(reinterpret_cast<const char*>(&size), sizeof size), bytes)}) {
    FrameDecoder decoder;
    decoder.feed(stream);
    for (auto frame = decoder.next(); frame && *frame; frame = decoder.next()) {
      FrameDecoder again;
      again.feed(encode_frame(**frame));
      require(static_cast<bool>(again.next()), "a frame that was read can be sent on");
    }
  }
  ignore(decode_relay_line("tag", bytes), agent::read_packet(bytes, std::string(kTokenBytes, 't')));
}

void words(std::string_view bytes) {
  const std::string_view word = bytes.substr(0, 64);
  if (auto names = expand_host_set(word); names && names->size() < 2000) {
    auto again = expand_host_set(fold_host_set(*names));
    require(again && std::set(again->begin(), again->end()) == std::set(names->begin(), names->end()),
            "a folded set expands to itself");
  }
  require(is_utf8(markup_text(bytes)) && markup_text(bytes).find_first_of("<\x1B") == std::string::npos,
          "text stays text");
  require(percent_decode(percent_encode(bytes)) == bytes, "a name survives being a target");
  ignore(parse_duration(word), parse_speed(word), parse_bytes(word), parse_percentage(word), parse_ber(word),
         parse_decibels(word), parse_guid(word), parse_pci_address(word), parse_time(word), parse_date(word),
         parse_interface_address(word), neighbour_in_frame(to_hex(bytes)), steps_in(bytes), redfish_links(bytes),
         read_slurm_state(bytes, bytes));
  Aliases aliases;
  aliases.hide("host", "gpu01");
  ignore(aliases.in(word));
}

}  // namespace starctl::fuzz

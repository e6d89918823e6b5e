#include "playbooks/waiver_file.h"

#include "playbooks/run_plan.h"

namespace starctl {

Outcome add_waivers(const std::string& file, Playbook& playbook) {
  if (file.empty()) return Done{};
  const auto text = read_input_file(file);
  const auto waivers = text ? parse_waiver_file(file, *text, known_check_ids(playbook)) : text.error();
  if (!waivers) return waivers.error();
  playbook.waivers.insert(playbook.waivers.end(), waivers->begin(), waivers->end());
  return Done{};
}

}  // namespace starctl

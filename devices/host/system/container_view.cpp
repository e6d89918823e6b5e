#include "devices/host/system/container_view.h"

#include "devices/host/network/rdma_tools.h"
#include "devices/host/system/system_capture.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl {

namespace embedded {
std::string_view container_script();
}

void add_container_item(const CapturePlan& plan, std::vector<CaptureItem>& items) {
  if (plan.container.empty()) return;
  items.push_back({"container",
                   Source::command,
                   {"sh", "-c", std::string(embedded::container_script()), "sh", plan.container},
                   Privilege::root});
}

Result<ContainerView> read_container_view(const std::vector<Captured>& items) {
  const auto item = complete_item(items, "container");
  if (!item) {
    const Captured* failed = find_item(items, "container");
    if (failed == nullptr) return item.error();
    return Error{replace_all(item.error().message, failed->command, "inspecting the container"), item.error().remedy,
                 item.error().kind};
  }
  const std::string_view text = (*item)->out;
  ContainerView view{.found = !text.starts_with("absent")};
  if (!view.found) return view;
  const auto limits = parse_limits("the container", text, false);
  if (!limits) return limits.error();
  view.memlock = limits->memlock;
  for (const auto line : split_lines(text)) {
    const auto words = split_words(line);
    view.gpus += starts_with_any(line, {"device nvidia", "device renderD"}) ? 1 : 0;
    view.verbs_devices += line.starts_with("device uverbs") ? 1 : 0;
    view.has_connection_manager |= line == "device rdma_cm";
    view.infiniband_ports += line == "layer InfiniBand" ? 1 : 0;
    const auto gid = words.size() > 2 && words[0] == "gid" ? gid_of(0, words[1], line) : std::nullopt;
    view.routable_gids += gid && gid->routable() ? 1 : 0;
  }
  return view;
}

}  // namespace starctl

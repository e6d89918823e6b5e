#include "formats/linux_switch.h"

#include <nlohmann/json.hpp>

#include "core/text.h"
#include "formats/captured_items.h"
#include "formats/network/interfaces.h"

namespace starctl {
namespace {

using Json = nlohmann::json;

std::string_view between(std::string_view text, std::string_view opening, std::string_view closing) {
  const auto start = text.find(opening);
  const auto stop = text.find(closing, start);
  return stop == std::string_view::npos ? "" : text.substr(start + opening.size(), stop - start - opening.size());
}

LinkState state_of(const Json& link) {
  const auto flags = link.at("flags").get<std::vector<std::string>>();
  const auto has = [&](const char* flag) { return std::find(flags.begin(), flags.end(), flag) != flags.end(); };
  if (!has("UP")) return LinkState::disabled;
  return has("LOWER_UP") ? LinkState::up : LinkState::no_link;
}

Result<std::vector<Interface>> parse_ip_addresses(std::string_view text) {
  try {
    std::vector<Interface> interfaces;
    for (const Json& link : Json::parse(text)) {
      Interface interface {
        .name = link.at("ifname"), .state = state_of(link), .mtu = link.at("mtu").get<std::uint32_t>()
      };
      for (const Json& entry : link.value("addr_info", Json::array())) {
        const auto address =
            parse_interface_address(concat(entry.value("local", ""), '/', entry.value("prefixlen", 32)));
        if (address) interface.addresses.push_back(*address);
      }
      interfaces.push_back(std::move(interface));
    }
    return interfaces;
  } catch (const Json::exception&) {
    return Error{"`ip -json address` gave no list of interfaces",
                 "Check that the switch's `os` is right and that its login gives a shell."};
  }
}

}  // namespace

std::string_view linux_switch_command() {
  return "sh -c 'PATH=$PATH:/usr/sbin:/sbin; echo @links; ip -json address; echo @files; grep -sH . "
         "/sys/class/net/*/speed "
         "/proc/sys/net/ipv4/icmp_errors_use_inbound_ifaddr; echo @end'";
}

void read_linux_switch(const std::vector<Captured>& items, Os os, DeviceFacts& facts) {
  const auto item = whole_item(items, kSwitchPortsItem);
  facts.interfaces = item ? parse_ip_addresses(between((*item)->out, "@links\n", "@files\n")) : item.error();
  if (!facts.interfaces) return;
  std::map<std::string_view, std::string_view> files;
  for (const auto line : split_lines(between((*item)->out, "@files\n", "@end"))) {
    if (const auto colon = line.rfind(':'); colon != std::string_view::npos)
      files[line.substr(0, colon)] = line.substr(colon + 1);
  }
  if (const auto setting = files.find("/proc/sys/net/ipv4/icmp_errors_use_inbound_ifaddr"); setting != files.end()) {
    facts.answers_from_ingress = setting->second == "1";
  }
  if (os == Os::sonic) return;  // its interfaces are taps on the switching chip, and their speed is not the port's
  for (Interface& interface : *facts.interfaces) {
    const auto speed = files.find(concat("/sys/class/net/", interface.name, "/speed"));
    if (speed != files.end()) interface.speed = parse_sysfs_speed(speed->second);
  }
}

}  // namespace starctl

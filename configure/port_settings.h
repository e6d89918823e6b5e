#pragma once

#include "configure/subject.h"

namespace starctl::configure {

// What the plan states of one port, held against it. They have no commands yet.
struct PortWants {
  std::optional<Setting> speed{};
  std::optional<Setting> fec{};
  std::optional<Setting> mtu{};
  std::optional<Setting> description{};
  std::optional<Setting> state{};
  std::optional<Setting> address{};

  std::vector<Setting> all() const;
};

// `description` is the port's present one; without any, it is not managed.
PortWants wants_of(const Subject& subject, const ManagedPort& port, const std::optional<std::string>& description);

// Of `wanted`, on an interface that has `now`.
Setting address_want(InterfaceAddress wanted, const std::vector<InterfaceAddress>& now);

// For a port that the device lacks. Returns false if it has it.
bool add_if_absent(const Subject& subject, const ManagedPort& port, std::vector<Setting>& settings);

// Hosts and Linux switches.
std::string linux_port_steps(const Subject& subject);
void add_linux_ports(const Subject& subject, std::vector<Setting>& settings);

// Gives an address its commands. It replaces the interface's others, and the undo brings back their static routes.
Setting on_linux_interface(const Subject& subject, Setting address, const LinkPort& now);

// `fec` as SONiC spells it.
std::string sonic_name(Fec fec);

}  // namespace starctl::configure

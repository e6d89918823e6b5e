#pragma once

#include "core/result.h"
#include "inventory/inventory.h"
#include "tests/lab/shell.h"

namespace starctl::lab {

// With --rdma each host is a QEMU guest with Soft-RoCE, and with --systemd one with systemd and the network managers.
// Its node stays, and bridges each cable to the guest, so the faults of a cable work alike in every kind of lab.

Outcome check_needs_of_guests();
// Builds the disk that all guests start from. With a directory for their /etc, they run systemd.
Outcome prepare_guests(const std::string& etc);
bool is_guest(const Inventory& inventory, DeviceId node);
// In place of a host's network and sshd. The second prints its host key once it has booted.
Script guest_script(const Inventory& inventory, DeviceId host);
Script await_guest_script(DeviceId host);

}  // namespace starctl::lab

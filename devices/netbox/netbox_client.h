#pragma once

#include <optional>
#include <string>
#include <vector>

#include "devices/transport/https_client.h"
#include "inventory/import/netbox.h"

namespace starctl {

struct NetboxAccess {
  std::optional<std::string> token{};
  std::vector<std::string> filters{};  // such as site=ams1
  std::string ca_file{};
  Millis timeout{};
};

// Fetches every page of NetBox's cables, interfaces and devices.
Outcome fetch_netbox(const std::string& url, const NetboxAccess& access, NetboxPages& into);

}  // namespace starctl

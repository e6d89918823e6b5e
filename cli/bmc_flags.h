#pragma once

#include "cli/secrets.h"
#include "devices/redfish/bmc_client.h"

namespace starctl {

struct BmcFlags {
  std::string user;
  std::string proxy;
  PasswordFlags password{"bmc"};

  void add_to(CommandLine& command) {
    command.group("BMCs");
    command.option("--bmc-user", "NAME", user, "For hosts that have no `bmc_user`");
    password.add_to(command, "of the BMCs");
    command.option("--bmc-proxy", "URL", proxy,
                   "Reach them through this, such as socks5h://localhost:1080 from `ssh -D`");
  }

  Result<BmcAccess> access() const {
    auto secret = password.read();
    if (!secret) return secret.error();
    return BmcAccess{user, std::move(*secret), proxy};
  }
};

}  // namespace starctl

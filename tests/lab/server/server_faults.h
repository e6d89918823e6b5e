#pragma once

#include <string_view>
#include <vector>

#include "tests/lab/server/server.h"

namespace starctl::lab {

// Faults of a GPU befall GPU 3, and those of an adapter mlx5_0, which has the first rail.
struct ServerFault {
  std::string_view name;
  std::string_view effect;
  void (*apply)(Server&);
};

const std::vector<ServerFault>& server_faults();
const ServerFault* find_server_fault(std::string_view name);

}  // namespace starctl::lab

#pragma once

#include <cstdint>
#include <string_view>

namespace starctl {

// The hosts on which acceptance requires a kind of stage.
enum class RequiredOn : std::uint8_t {
  no_host,
  every_host,
  cabled_hosts,
  rdma_hosts,
  gpu_hosts,
  cabled_or_gpu_hosts,
  hosts_with_mounts,
};

// What a kind of stage means for acceptance.
struct AcceptanceTraits {
  std::string_view title{};  // in the customer's words
  RequiredOn required_on = RequiredOn::no_host;
  // An exchanged part needs each stage that tests its kind again.
  bool tests_gpus = false;
  bool tests_nics = false;
  bool tests_modules = false;
};

}  // namespace starctl

#include "devices/switches/switch_configuration.h"

#include "devices/linux/linux_configuration.h"
#include "devices/sonic/sonic_configuration.h"

namespace starctl::configure {

const SwitchConfiguration* configuration_of(Os os) {
  if (os == Os::linux) return &linux_configuration();
  return os == Os::sonic ? &sonic_configuration() : nullptr;
}

}  // namespace starctl::configure

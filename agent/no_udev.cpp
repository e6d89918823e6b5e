// Debian's libhwloc.a calls libudev for disks' serial numbers, and has no static libudev to go with it. With
// no udev context hwloc skips that step, so only udev_new is ever called.
extern "C" {
void* udev_new() { return nullptr; }
void* udev_unref(void* /*context*/) { return nullptr; }
void* udev_device_unref(void* /*device*/) { return nullptr; }
void* udev_device_new_from_subsystem_sysname(void* /*context*/, const char* /*subsystem*/, const char* /*name*/) {
  return nullptr;
}
const char* udev_device_get_property_value(void* /*device*/, const char* /*key*/) { return nullptr; }
}

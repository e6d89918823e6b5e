// Stubs for libudev. Debian's libhwloc.a calls it to read disk serial numbers, but Debian has no static libudev. hwloc
// skips that step when udev_new returns null, so the other stubs are never called.
extern "C" {
void* udev_new() { return nullptr; }
void* udev_unref(void* /*context*/) { return nullptr; }
void* udev_device_unref(void* /*device*/) { return nullptr; }
void* udev_device_new_from_subsystem_sysname(void* /*context*/, const char* /*subsystem*/, const char* /*name*/) {
  return nullptr;
}
const char* udev_device_get_property_value(void* /*device*/, const char* /*key*/) { return nullptr; }
}

#include "tests/lab/node.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include <climits>
#include <csignal>
#include <filesystem>

#include "core/os/fd.h"
#include "core/os/files.h"
#include "core/text.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/id_map.h"
#include "tests/lab/server_files.h"
#include "tests/lab/wires.h"

namespace starctl::lab {
namespace {

namespace fs = std::filesystem;

void check(int result, const std::string& what) {
  if (result != 0) throw std::system_error(errno, std::generic_category(), what);
}

void bind_mount(const std::string& from, const std::string& onto) {
  check(mount(from.c_str(), onto.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "binding " + onto);
}

void set_writable(const char* path, bool writable) {
  mount_attr change{};
  (writable ? change.attr_clr : change.attr_set) = MOUNT_ATTR_RDONLY;
  check(mount_setattr(AT_FDCWD, path, writable ? 0 : AT_RECURSIVE, &change, sizeof change),
        fmt::format("protecting {}", path));
}

// Root could write to the machine's disks through the real /dev, read-only or not.
void prepare_devices(const std::string& dev) {
  for (const char* name : {"null", "zero", "full", "random", "urandom", "tty"}) {
    check(write_file(fmt::format("{}/{}", dev, name), "", IfExists::refuse) ? 0 : -1, name);
    bind_mount(fmt::format("/dev/{}", name), fmt::format("{}/{}", dev, name));
  }
  fs::create_directories(dev + "/net");
  for (const char* name : {"net/tun", "fuse"}) {
    if (!fs::exists(fmt::format("/dev/{}", name))) continue;
    check(write_file(fmt::format("{}/{}", dev, name), "", IfExists::refuse) ? 0 : -1, name);
    bind_mount(fmt::format("/dev/{}", name), fmt::format("{}/{}", dev, name));
  }
  check(mount("devpts", (dev + "/pts").c_str(), "devpts", 0, "newinstance,ptmxmode=0666"), "mounting /dev/pts");
  const std::initializer_list<std::pair<const char*, const char*>> links = {
      {"ptmx", "pts/ptmx"}, {"fd", "/proc/self/fd"}, {"stdin", "fd/0"}, {"stdout", "fd/1"}, {"stderr", "fd/2"}};
  for (const auto& [name, target] : links) fs::create_symlink(target, fmt::format("{}/{}", dev, name));
}

void mount_stand_in_server(const std::string& own) {
  fs::create_directories(own + kRealSysfs);
  bind_mount("/sys", own + kRealSysfs);
  for (const char* path : {"/sys", "/proc/irq", "/proc/sys/kernel/numa_balancing"}) {
    if (fs::exists(path)) bind_mount(own + path, path);
  }
}

void mount_own_view(const std::string& own, const LabOptions& options) {
  for (const char* name : {"etc", "work", "run/wires", "root", "home", "bin", "dev/pts", "var/log"})
    fs::create_directories(fmt::format("{}/{}", own, name));
  for (const char* name : {"tmp", "var/tmp", "dev/shm"}) {
    fs::create_directories(fmt::format("{}/{}", own, name));
    fs::permissions(fmt::format("{}/{}", own, name), fs::perms::all | fs::perms::sticky_bit);
  }
  fs::create_symlink("/run", own + "/var/run");

  check(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr), "mounting /proc");
  check(mount("sysfs", "/sys", "sysfs", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr), "mounting /sys");
  bind_mount("/proc/sys/net", "/proc/sys/net");
  set_writable("/", false);
  set_writable("/proc/sys/net", true);
  set_writable("/run", true);

  const std::string layers = fmt::format("lowerdir={}/etc,upperdir={}/etc,workdir={}/work", kLabDir, own, own);
  check(mount("overlay", "/etc", "overlay", 0, layers.c_str()), "mounting /etc");
  prepare_devices(own + "/dev");
  // Every switch would otherwise report this machine's serial number.
  if (fs::exists("/sys/class/dmi")) check(mount("none", "/sys/class/dmi", "tmpfs", MS_RDONLY, nullptr), "hiding DMI");
  if (fs::exists(own + "/sys")) mount_stand_in_server(own);
  bind_mount(own + "/bin", "/usr/local/bin");
  bind_mount(kWiresDir, own + "/run/wires");
  if (!options.pytorch.empty()) {
    fs::create_directories(own + "/run/pytorch");
    bind_mount(options.pytorch, own + "/run/pytorch");
  }
  for (const char* name : {"/var", "/tmp", "/root", "/home", "/dev", "/run"}) bind_mount(own + name, name);
}

[[noreturn]] void be_init(const std::string& host_name, const std::string& own, const LabOptions& options, Fd report) {
  try {
    check(sethostname(host_name.data(), std::min<std::size_t>(host_name.size(), 64)), "setting the host name");
    mount_own_view(own, options);
  } catch (const std::exception& failure) {
    write_all(report.get(), failure.what());
    _exit(1);
  }
  close_range(3, UINT_MAX, 0);
  std::signal(SIGCHLD, SIG_IGN);
  while (true) pause();
}

}  // namespace

Outcome start_node(const Inventory& inventory, DeviceId node, const LabOptions& options) {
  fs::create_directories(dir_of(node));
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return Error{errno_text(errno)};
  const Fd from_node(ends[0]);
  Fd to_keeper(ends[1]);
  const int namespaces =
      CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUTS | CLONE_NEWIPC | (is_loopback(inventory) ? 0 : CLONE_NEWNET);
  const long pid = syscall(SYS_clone, namespaces | SIGCHLD, nullptr, nullptr, nullptr, nullptr);
  if (pid < 0) return not_allowed("making a node: " + errno_text(errno));
  if (pid == 0) be_init(inventory[node].name, dir_of(node), options, std::move(to_keeper));
  to_keeper = Fd();
  std::array<char, 512> complaint{};
  if (read(from_node.get(), complaint.data(), complaint.size() - 1) > 0) return not_allowed(complaint.data());
  return write_file(dir_of(node) + "/pid", fmt::to_string(pid), IfExists::refuse);
}

}  // namespace starctl::lab

#include "tests/lab/guests.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/escape.h"
#include "core/text.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/wires.h"

namespace starctl::embedded {
std::string_view guest_init();
std::string_view systemd_init();
}  // namespace starctl::embedded

namespace starctl::lab {
namespace {

const std::string kGuestFiles = fmt::format("{}/guest", kWiresDir);

std::string guest_kernel_dir() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("guest");
}

constexpr std::string_view kDiskScript = R"sh(
chmod 755 init
cp /bin/busybox busybox
mkdir -p etc/ssh etc/libibverbs.d
(cd /run/starlab/etc && cp -a --parents passwd group shadow nsswitch.conf ld.so.cache alternatives ssh/authorized_keys "$OLDPWD/etc")
echo 'driver rxe' >etc/libibverbs.d/rxe.driver
find . | busybox cpio -o -H newc >../initrd 2>/dev/null
)sh";

constexpr std::string_view kAwaitScript = R"sh(
tries=0
until [ -e /run/guest/ready ]; do
  [ $((tries += 1)) -lt 2400 ] && [ -e /run/guest/pid ] && ! grep -q 'Kernel panic' /var/log/console.log ||
    { grep -v "^\[" /var/log/console.log | tail -5; exit 1; }
  sleep 0.1
done
cat /run/guest/ssh_host_ed25519_key.pub
)sh";

struct GuestPort {
  std::string name;
  std::string address;
  Mtu mtu = 1500;
  std::string gateway{};
  std::string bond{};
};

bool guests_run_systemd() { return std::filesystem::exists(kGuestFiles + "/system"); }

std::string bond_with(const Device& host, const std::string& port) {
  for (const auto& [bond, members] : host.bonds) {
    if (std::ranges::count(members, port) > 0) return bond;
  }
  return "";
}

std::vector<GuestPort> ports_of_guest(const Inventory& inventory, DeviceId host) {
  std::vector<GuestPort> ports = {{kManagementPort, to_string(management_address(inventory, host)) + "/17"}};
  for (const PortId port : live_ports(inventory, host)) {
    ports.push_back({interface_of(inventory, port), to_string(address_of(port)), mtu_of(inventory, port),
                     to_string(address_of(peer_of(port)).ip), bond_with(inventory[host], inventory[port].name)});
  }
  return ports;
}

std::string guest_setup(const std::string& name, const std::vector<GuestPort>& ports) {
  std::string network = "link set lo up\n";
  std::string devices;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const GuestPort& port = ports[i];
    network += fmt::format("link set eth{} name booting{}\n", i, i);
    if (i > 0) devices += fmt::format("/usr/bin/rdma link add rxe{} type rxe netdev {}\n", i - 1, port.name);
  }
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const GuestPort& port = ports[i];
    network += fmt::format("link set booting{} name {} mtu {} up\naddress add {} dev {}\n", i, port.name, port.mtu,
                           port.address, port.name);
    if (i == 0) continue;
    network +=
        fmt::format("rule add from {} table {}\nroute add {} via {} dev {} table {}\n",
                    split(port.address, '/').front(), 1000 + i, kFabricNetwork, port.gateway, port.name, 1000 + i);
  }
  return fmt::format(
      "echo {} >/proc/sys/kernel/hostname\necho 1 >/proc/sys/net/ipv4/conf/all/arp_ignore\necho 2 "
      ">/proc/sys/net/ipv4/conf/all/arp_announce\nprintf %s {} | /usr/bin/ip -batch -\n{}",
      shell_quote(name), shell_quote(network), devices);
}

// The machine's kernel may have no bonding. So a bond's members are wired to further cards of the guest, and those are
// bonded in a network namespace with the bond's name. It has the address of the first member's far end.
std::string systemd_setup(const std::vector<GuestPort>& ports) {
  std::string setup;
  std::set<std::string> bonds;
  std::size_t partner = ports.size();
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const GuestPort& port = ports[i];
    setup += fmt::format("ip link set eth{} name {}\n", i, port.name);
    if (port.bond.empty()) continue;
    if (bonds.insert(port.bond).second)
      setup += fmt::format(
          "ip netns add {0}\nip -n {0} link add name partner mtu {1} up type bond mode 802.3ad miimon 100\n"
          "ip -n {0} address add {2}/31 dev partner\n",
          port.bond, port.mtu, port.gateway);
    setup +=
        fmt::format("ip link set eth{0} netns {1}\nip -n {1} link set eth{0} master partner\n", partner++, port.bond);
  }
  return setup;
}

std::string card_arguments(DeviceId host, const std::vector<GuestPort>& ports) {
  std::vector<std::string> wires;
  std::vector<std::string> partners;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const std::string hub = fmt::format("hubport,hubid={}", i);
    wires.push_back(ports[i].bond.empty() ? fmt::format("tap,ifname=tap{},script=no,downscript=no", i) : hub);
    if (!ports[i].bond.empty()) partners.push_back(hub);
  }
  wires.insert(wires.end(), partners.begin(), partners.end());
  const auto byte = [](std::size_t value) { return to_hex(std::string(1, static_cast<char>(value))); };
  std::string cards;
  for (std::size_t i = 0; i < wires.size(); ++i) {
    cards += fmt::format(
        " -netdev {},id=n{} -device "
        "virtio-net-pci,netdev=n{},romfile=,rx_queue_size=1024,speed=10000,duplex=full,mac=52:54:00:{}:{}:{}",
        wires[i], i, i, byte(index_of(host) >> 8U), byte(index_of(host)), byte(i));
  }
  return cards;
}

}  // namespace

Outcome check_needs_of_guests() {
  if (access("/dev/net/tun", R_OK | W_OK) != 0)
    return Error{"this machine does not allow this user to open /dev/net/tun, which guests need",
                 "Run starlab with sudo."};
  if (std::filesystem::exists(guest_kernel_dir() + "/system")) return Done{};
  return Error{
      "the lab needs these packages: linux-image-amd64, netplan.io and network-manager, unpacked beside starlab",
      "Run tools/scripts/guest_kernel.sh."};
}

Outcome prepare_guests(const std::string& etc) {
  const std::string unpacked = shell_quote(guest_kernel_dir());
  const std::string parts =
      etc.empty()
          ? fmt::format("cp -r {}/modules .\n{}", unpacked, piped(std::string(embedded::guest_init()), "cat >init"))
          : fmt::format("cp -r {0}/system-modules .\ncp -r {0}/system ..\ncp -r {1} site\n{2}", unpacked,
                        shell_quote(etc), piped(std::string(embedded::systemd_init()), "cat >init"));
  return run_script({fmt::format("mkdir -p {0}/root\ncd {0}/root\ncp {1}/vmlinuz ..\n{2}{3}", kGuestFiles, unpacked,
                                 parts, kDiskScript)});
}

bool is_guest(const Inventory& inventory, DeviceId node) {
  return inventory[node].is_host() && inventory[node].has_login() && std::filesystem::exists(kGuestFiles);
}

Script guest_script(const Inventory& inventory, DeviceId host) {
  const auto ports = ports_of_guest(inventory, host);
  std::string bridges;
  std::string raise;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    bridges += fmt::format(
        "tuntap add tap{} mode tap vnet_hdr\nlink add bridge{} up type bridge\nlink set tap{} mtu {} txqueuelen 10000 "
        "master bridge{} up\nlink set {} mtu {} master bridge{}\n",
        i, i, i, ports[i].mtu, i, ports[i].name, ports[i].mtu, i);
    raise += fmt::format("link set dev {} up\n", ports[i].name);
  }
  const bool has_systemd = guests_run_systemd();
  const std::string setup = has_systemd ? piped(systemd_setup(ports), "cat >setup") +
                                              fmt::format("echo {} >hostname\ntruncate -s 256M /var/disk\n",
                                                          shell_quote(inventory[host].name))
                                        : piped(guest_setup(inventory[host].name, ports), "cat >setup");
  const char* machine = has_systemd
                            ? " -drive file=/var/disk,format=raw,if=virtio,cache=unsafe -virtfs "
                              "local,path=/run/wires/guest/system,mount_tag=system,security_model=none,readonly=on"
                            : " -no-reboot";
  return {
      fmt::format(
          "{}{}ip -batch /etc/starlab-ports\nmkdir /run/guest\ncd /run/guest\n{}{}ssh-keygen -q -t ed25519 -N '' -C '' "
          "-f ssh_host_ed25519_key\nqemu-system-x86_64 -accel tcg -m 512 -nodefaults -display none "
          "-daemonize -pidfile pid -serial file:/var/log/console.log -kernel /run/wires/guest/vmlinuz -initrd "
          "/run/wires/guest/initrd -append 'console=ttyS0 quiet panic={} net.ifnames=0 mitigations=off tsc=reliable "
          "cryptomgr.notests' -virtfs local,path=/usr,mount_tag=usr,security_model=none,readonly=on,multidevs=remap "
          "-virtfs local,path=/run/guest,mount_tag=own,security_model=none{}{}\n",
          piped(bridges, "ip -batch -"), piped(raise, "cat >/etc/starlab-ports"), setup,
          piped("HostKey /etc/ssh/ssh_host_ed25519_key\nAuthorizedKeysFile /etc/ssh/authorized_keys\nUsePAM "
                "no\nStrictModes no\n"
                "KexAlgorithms curve25519-sha256\n",
                "cat >sshd_config"),
          has_systemd ? 0 : -1, machine, card_arguments(host, ports)),
      host};
}

Script await_guest_script(DeviceId host) { return {std::string(kAwaitScript), host}; }

}  // namespace starctl::lab

#include "tests/lab/guests.h"

#include <unistd.h>

#include <filesystem>

#include "core/escape.h"
#include "core/text.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/wires.h"

namespace starctl::embedded {
std::string_view guest_init();
}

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
  [ $((tries += 1)) -lt 2400 ] && [ -e /run/guest/pid ] || { grep -v "^\[" /var/log/console.log | tail -5; exit 1; }
  sleep 0.1
done
cat /run/guest/ssh_host_ed25519_key.pub
)sh";

struct GuestPort {
  std::string name;
  std::string address;
  Mtu mtu = 1500;
  std::string gateway{};
};

std::vector<GuestPort> ports_of_guest(const Inventory& inventory, DeviceId host) {
  std::vector<GuestPort> ports = {{kManagementPort, to_string(management_address(inventory, host)) + "/17"}};
  for (const PortId port : live_ports(inventory, host)) {
    ports.push_back({interface_of(inventory, port), to_string(address_of(port)), mtu_of(inventory, port),
                     to_string(address_of(peer_of(port)).ip)});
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

}  // namespace

Outcome check_needs_of_guests() {
  if (access("/dev/net/tun", R_OK | W_OK) != 0)
    return Error{"this machine does not allow this user to open /dev/net/tun, which guests need",
                 "Run starlab with sudo."};
  if (std::filesystem::exists(guest_kernel_dir() + "/vmlinuz")) return Done{};
  return Error{"the lab needs these packages: linux-image-amd64, unpacked beside starlab",
               "Run tools/scripts/guest_kernel.sh."};
}

Outcome prepare_guests() {
  const std::string kernel = shell_quote(guest_kernel_dir());
  return run_script(
      {fmt::format("mkdir -p {}/root\ncd {}/root\ncp {}/vmlinuz ..\ncp -r {}/modules .\n{}{}", kGuestFiles, kGuestFiles,
                   kernel, kernel, piped(std::string(embedded::guest_init()), "cat >init"), kDiskScript)});
}

bool is_guest(const Inventory& inventory, DeviceId node) {
  return inventory[node].is_host() && inventory[node].has_login() && std::filesystem::exists(kGuestFiles);
}

Script guest_script(const Inventory& inventory, DeviceId host) {
  const auto ports = ports_of_guest(inventory, host);
  std::string bridges;
  std::string raise;
  std::string cards;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    bridges += fmt::format(
        "tuntap add tap{} mode tap vnet_hdr\nlink add bridge{} up type bridge\nlink set tap{} mtu {} txqueuelen 10000 "
        "master bridge{} up\nlink set {} master bridge{}\n",
        i, i, i, ports[i].mtu, i, ports[i].name, i);
    raise += fmt::format("link set dev {} up\n", ports[i].name);
    const auto byte = [](std::size_t value) { return to_hex(std::string(1, static_cast<char>(value))); };
    cards += fmt::format(
        " -netdev tap,id=n{},ifname=tap{},script=no,downscript=no -device "
        "virtio-net-pci,netdev=n{},romfile=,rx_queue_size=1024,speed=10000,duplex=full,mac=52:54:00:{}:{}:{}",
        i, i, i, byte(index_of(host) >> 8U), byte(index_of(host)), byte(i));
  }
  return {
      fmt::format(
          "{}{}ip -batch /etc/starlab-ports\nmkdir /run/guest\ncd /run/guest\n{}{}ssh-keygen -q -t ed25519 -N '' -C '' "
          "-f ssh_host_ed25519_key\nqemu-system-x86_64 -accel tcg -m 512 -nodefaults -display none -no-reboot "
          "-daemonize -pidfile pid -serial file:/var/log/console.log -kernel /run/wires/guest/vmlinuz -initrd "
          "/run/wires/guest/initrd -append 'console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable "
          "cryptomgr.notests' -virtfs local,path=/usr,mount_tag=usr,security_model=none,readonly=on,multidevs=remap "
          "-virtfs local,path=/run/guest,mount_tag=own,security_model=none{}\n",
          piped(bridges, "ip -batch -"), piped(raise, "cat >/etc/starlab-ports"),
          piped(guest_setup(inventory[host].name, ports), "cat >setup"),
          piped("HostKey /etc/ssh/ssh_host_ed25519_key\nAuthorizedKeysFile /etc/ssh/authorized_keys\nUsePAM "
                "no\nStrictModes no\n"
                "KexAlgorithms curve25519-sha256\n",
                "cat >sshd_config"),
          cards),
      host};
}

Script await_guest_script(DeviceId host) { return {std::string(kAwaitScript), host}; }

}  // namespace starctl::lab

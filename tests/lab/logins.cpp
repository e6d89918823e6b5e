#include "tests/lab/logins.h"

#include <crypt.h>

#include <memory>

#include "core/escape.h"
#include "core/os/files.h"
#include "core/os/random.h"
#include "core/text.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/guests.h"

namespace starctl {

namespace embedded {
std::string_view dmesg_standin();
}

namespace lab {
namespace {

// A copy and not the real /etc, so that it belongs to the lab's root and holds none of the machine's secrets.
constexpr std::string_view kAccountsScript = R"sh(
ssh-keygen -q -t ed25519 -N '' -C starlab -f id_ed25519
mkdir etc
(cd /etc && find . \( ! -perm -o=r -o -name ssh -o -name 'sudoers*' -o -name frr -o -name limits.d \) -prune -o -print0 |
  tar --null --no-recursion -T - -cf -) | tar --no-same-owner -C etc -xpf -
cd etc
mkdir -p ssh frr
install -m 644 ../id_ed25519.pub ssh/authorized_keys
awk -F: '($3 > 0 && $3 < 1000 || $3 == 65534) && $1 !~ /^(sudoer|admin|operator)$/' /etc/passwd >passwd
awk -F: '$3 < 1000 || $3 == 65534' /etc/group >group
echo 'root:x:0:0::/root:/bin/sh' >>passwd
id=1000
for user in sudoer admin operator; do
  echo "$user:x:$id:100::/home/$user:/bin/sh" >>passwd
  id=$((id + 1))
done
printf '%s\n' 'root:*:::::::' 'sudoer:*:::::::' 'operator:*:::::::' "admin:$PASSWORD_HASH:::::::" >shadow
printf '%s\n' 'Defaults !fqdn, !lecture, !syslog, timestamp_timeout=0' 'Defaults secure_path=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
  'sudoer ALL=(ALL) NOPASSWD: ALL' 'admin ALL=(ALL) ALL' >sudoers
chmod 400 shadow sudoers
printf '%s\n' 'auth required pam_unix.so nodelay' 'account required pam_permit.so' 'session required pam_permit.so' >pam.d/sudo
printf '%s\n' 'auth required pam_permit.so' 'account required pam_permit.so' >pam.d/frr
printf '%s\n' 'passwd: files' 'group: files' 'shadow: files' 'hosts: files' >nsswitch.conf
rm -f hosts resolv.conf
)sh";

// Sudo insists that it and its plug-ins are root's. In an ordinary user's lab, the machine's root is nobody.
constexpr std::string_view kOwnSudoScript = R"sh(
cd ..
if [ -r /usr/bin/sudo ] && [ ! -O /usr/bin/sudo ] && [ -d /usr/libexec/sudo ]; then
  install -m 4755 /usr/bin/sudo sudo
  cp -R /usr/libexec/sudo sudo-plugins
  mount --bind sudo /usr/bin/sudo
  mount --bind sudo-plugins /usr/libexec/sudo
fi
)sh";

constexpr std::string_view kSshdScript = R"sh(
echo "127.0.0.1 localhost $(cat /proc/sys/kernel/hostname)" >/etc/hosts
for user in sudoer admin operator; do install -d -o $user /home/$user; done
chmod 755 /usr/local/bin/*
touch /var/log/kernel
chmod 600 /var/log/kernel
ssh-keygen -q -t ed25519 -N '' -C '' -f /etc/ssh/ssh_host_ed25519_key
mkdir /run/sshd
$without_powers /usr/sbin/sshd -E /var/log/sshd.log
tries=0
until [ -s /run/sshd.pid ]; do
  [ $((tries += 1)) -lt 500 ] || { cat /var/log/sshd.log; exit 1; }
  sleep 0.02
done
cat /etc/ssh/ssh_host_ed25519_key.pub
)sh";

}  // namespace

Outcome prepare_accounts() {
  const std::string password = to_hex(random_bytes(12));
  const auto scratch = std::make_unique<crypt_data>();
  const char* hash = crypt_r(password.c_str(), ("$6$" + to_hex(random_bytes(8))).c_str(), scratch.get());
  return run_script({fmt::format("mkdir {}\ncd {}\necho {} >password\nPASSWORD_HASH={}{}{}", kLabDir, kLabDir, password,
                                 shell_quote(hash), kAccountsScript, kOwnSudoScript)});
}

Script sshd_script(const Inventory& inventory, DeviceId node) {
  if (is_guest(inventory, node)) return await_guest_script(node);
  // Everything else, MaxStartups included, is sshd's default; but one sshd that plays a whole fleet needs a fleet's.
  const std::string config = fmt::format(
      "HostKey /etc/ssh/ssh_host_ed25519_key\nAuthorizedKeysFile /etc/ssh/authorized_keys\nUsePAM no\nStrictModes "
      "no\nAddressFamily inet\n{}",
      is_loopback(inventory) ? "MaxStartups 10000\n" : "");
  return {fmt::format("{}{}{}", piped(config, "cat >/etc/ssh/sshd_config"),
                      piped(std::string(embedded::dmesg_standin()), "cat >/usr/local/bin/dmesg"),
                      replace_all(kSshdScript, "$without_powers", kWithoutPowers)),
          node};
}

Outcome write_client_files(const Inventory& inventory, const std::vector<std::string>& host_keys) {
  const auto nodes = nodes_of(inventory);
  std::string config;
  std::string known_hosts;
  for (std::size_t i = 0; i < (is_loopback(inventory) ? inventory.devices().size() : nodes.size()); ++i) {
    const DeviceId device = is_loopback(inventory) ? id_at<DeviceId>(i) : nodes[i];
    const std::string address = to_string(management_address(inventory, device));
    if (inventory[device].address.empty())
      config += fmt::format("Host {}\n  HostName {}\n", inventory[device].name, address);
    known_hosts += fmt::format("{} {}\n", address, last_line(host_keys[std::min(i, host_keys.size() - 1)]));
  }
  config += fmt::format(
      "Host *\n  User root\n  IdentityFile {}/id_ed25519\n  IdentitiesOnly yes\n  UserKnownHostsFile {}/known_hosts\n  "
      "GlobalKnownHostsFile /dev/null\n",
      kLabDir, kLabDir);
  const auto written = write_file(kLabDir + "/ssh_config", config, IfExists::refuse);
  return written ? write_file(kLabDir + "/known_hosts", known_hosts, IfExists::refuse) : written;
}

}  // namespace lab
}  // namespace starctl

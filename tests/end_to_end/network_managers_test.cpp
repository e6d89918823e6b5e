#include "core/escape.h"
#include "core/text.h"
#include "tests/support/lab_fixture.h"

namespace starctl {
namespace {

// One QEMU guest with the real systemd, netplan, NetworkManager and networkd. tests/lab/managers says who owns which
// port. The guest is slow, so one test does everything.
class FabricHostManagers : public LabTest {
 protected:
  Words lab_arguments() override {
    const std::string plan = SOURCE_DIR "/tests/lab/managers";
    return {"--blank", "-i", plan, "--systemd", plan + "/etc"};
  }

  std::string in_guest(const std::string& script) const {
    return on_controller(
        fmt::format("ssh -n -o ConnectionAttempts=5 -F {} gpu1 {}", kLabSshConfig, shell_quote(script)));
  }

  Report configure(const std::string& verb, const Words& more = {}) const {
    return perform("configure " + verb, Words{"--timeout", "120s"} + more);
  }

  // "SETTING TO" of each change.
  static std::vector<std::string> changes_of(const Report& report) {
    std::vector<std::string> changes;
    for (std::size_t i = 0; i < report.size("/changes"); ++i)
      changes.push_back(report.at(fmt::format("/changes/{}/setting", i)) + " " +
                        report.at(fmt::format("/changes/{}/to", i)));
    return changes;
  }

  // Waits for the managers. Returns the ports that do not send jumbo frames by their own table, or whose bond has no
  // LACP.
  std::string broken_rails() const {
    return in_guest(R"sh(
      works() {
        address=$(ip -o address show dev $1 scope global | awk '{sub("/.*", "", $4); print $4}')
        case $address in *:*) far=2001:2:0:1::1 ;; *) far=198.19.200.1 ;; esac
        gateway=$(ip route get $far from "$address" | sed -n "s/.* via \([0-9.:]*\) dev $1 table .*/\1/p")
        [ -n "$gateway" ] && [ "$(cat /sys/class/net/$1/mtu)" = 9000 ] && busybox ping -c 1 -W 1 -s 8900 -I $address $gateway &&
          case $1 in bond*) [ "$(cat /sys/class/net/$1/bonding/ad_num_ports)" = 2 ] ;; esac
      }
      tries=0
      for port in nd0 nm0 np0 npm0 free0 bond0 bond1 bond2; do
        until works $port >/dev/null 2>&1; do [ $((tries += 1)) -lt 40 ] || { echo $port; break; }; sleep 0.5; done
      done)sh");
  }

  void reboot() const {
    on("gpu1", "rm /run/guest/ready");
    in_guest("systemctl --no-block reboot || true");
    on("gpu1", "timeout 200 sh -c 'until [ -e /run/guest/ready ]; do sleep 0.2; done'");
  }

  std::string files_in_etc() const {
    return in_guest(
        "find /etc/netplan /etc/systemd /etc/NetworkManager -type f | sort | xargs cksum; find /etc /run/netplan "
        "/run/systemd/network /run/NetworkManager -name '*starctl*' 2>/dev/null || true");
  }
};

TEST_F(FabricHostManagers, SettingsSurviveAFlapAndARebootAndAreRolledBack) {
  const std::string untouched = files_in_etc();
  const std::string management_events = "journalctl -b -u systemd-networkd -u NetworkManager | grep -c labmgmt0";

  // The controller's address lies in np0's new network, so the host is cut off. systemd kills what the login started.
  edit_plan("/bond/d; /compute:/,/fec:/d", "/^gpu1,np0/s|198.19.0.[0-9]*/31|198.18.0.0/31|; /^gpu1,np0/!{/^gpu1/d}");
  const Report cut = perform("configure apply", {"--apply", "--revert-after", "6s", "--timeout", "20s"});
  EXPECT_EQ(cut.at("/devices/0/state"), "reverted") << cut;
  EXPECT_THAT(cut.at("/devices/0/note"), HasSubstr("not confirmed in time"));
  EXPECT_EQ(files_in_etc(), untouched);

  // A bond's members must have only one address between them. The second plane gets IPv6 addresses.
  edit_plan("", R"(/^gpu1,n[dmp]2,/s|,198.19.0.[0-9]*/31,|,,|; /,storage,/s|198.19.0.\([0-9]\)/31|2001:2::\1/127|g)");
  on("leaf1", "for port in 1 2 3; do ip address add 2001:2::$((2 * port - 1))/127 dev swp$port nodad; done");
  in_guest("ip rule add priority 7 from 198.18.0.2 table 7");
  const std::string events_before = in_guest(management_events);
  const Report applied = configure("apply", {"--apply", "--revert-after", "6m"});
  ASSERT_EQ(applied.status(), 0) << applied.at("/devices") << applied;
  for (const char* saved :
       {"nd0.saved_config systemd-networkd", "nm0.saved_config NetworkManager", "np0.saved_config netplan",
        "npm0.saved_config netplan", "bond0.saved_config systemd-networkd", "bond1.saved_config NetworkManager",
        "bond2.saved_config netplan"})
    EXPECT_THAT(changes_of(applied), Contains(testing::StartsWith(saved)));
  EXPECT_EQ(broken_rails(), "");
  EXPECT_EQ(in_guest(management_events), events_before);
  EXPECT_THAT(in_guest("ip rule list priority 7"), HasSubstr("lookup 7"));
  EXPECT_THAT(in_guest("cat /etc/systemd/network/*starctl-nd0*"), HasSubstr("LLDP=no"));
  EXPECT_THAT(in_guest("cat /etc/starctl/boot.d/*"), AllOf(HasSubstr("free0.address"), Not(HasSubstr("nd0.address"))));

  in_guest(
      "for state in down up; do for port in nd0 nm0 np0 npm0 free0 bond0 bond1 bond2; do ip link set dev $port $state; "
      "done; sleep 1; done; systemctl restart systemd-networkd");
  EXPECT_EQ(broken_rails(), "");

  reboot();
  in_guest("systemctl start starctl-configure");  // waits until it has run
  EXPECT_EQ(broken_rails(), "");
  const Report unchanged = configure("plan");
  EXPECT_THAT(changes_of(unchanged), IsEmpty());
  EXPECT_EQ(unchanged.status(), 0) << unchanged;

  // After this, networkd's next reload sets the management port up again too.
  in_guest("ip address add 198.18.200.2/32 dev labmgmt0; systemctl daemon-reload");
  const std::string events_before_reload = in_guest(management_events);
  const Report undone = configure("rollback", {"--apply"});
  EXPECT_EQ(undone.status(), 0) << undone;
  EXPECT_EQ(files_in_etc(), untouched);
  EXPECT_EQ(in_guest("{ ip -o address; ip rule; ip -6 rule; } | grep -E '198.19|2001:2'; ip -o link | grep -E 'mtu "
                     "9000|bond|starctl' || true"),
            "");
  EXPECT_NE(in_guest(management_events), events_before_reload);
  EXPECT_THAT(in_guest("ip -o address show dev labmgmt0"), HasSubstr("198.18.200.2"));
  EXPECT_EQ(in_guest("nmcli -g NAME connection show | grep -c Wired"), "3");
  EXPECT_THAT(
      in_guest("networkctl status nd0 nd1 np0 np1 | grep 'Network File'"),
      AllOf(HasSubstr("00-wired"), HasSubstr("netplan-id0"), HasSubstr("netplan-legs"), Not(HasSubstr("starctl"))));

  // The first edit is loaded, and the second is not.
  in_guest(
      "touch /etc/systemd/network/00-wired.network; networkctl reload; sleep 4; touch /etc/netplan/50-cloud-init.yaml");
  EXPECT_EQ(in_guest(contents_of(SOURCE_DIR "/configure/scripts/read_network_managers.sh") +
                     "root() { \"$@\"; }; print_unloaded_files"),
            "/etc/netplan/50-cloud-init.yaml");
}

// Hosts in namespaces have no network manager.
class FabricUnmanagedHosts : public LabTest {
 protected:
  Words lab_arguments() override { return {"--blank", "-i", SOURCE_DIR "/tests/lab/mixed"}; }

  void succeed(const std::string& verb) const {
    const Report report =
        perform("configure " + verb, verb == "apply" ? Words{"--apply", "--hosts", "gpu1"} : Words{"--apply"});
    ASSERT_EQ(report.status(), 0) << report;
  }
  // The kernel takes up to a second to notice that a link is back.
  std::string route_from(const std::string& source, const std::string& destination) const {
    return on("gpu1", fmt::format("for try in $(seq 50); do ip route get {} from {} && break; sleep 0.1; done 2>&1",
                                  destination, source));
  }
  std::string planned() const { return perform("configure plan", {"--hosts", "gpu1"}).at("/changes"); }
};

TEST_F(FabricUnmanagedHosts, RailRoutesSurviveAFlap) {
  const std::string show =
      "ip -brief link; ip -o address show scope global; ip rule; ip -6 rule; ip route show table all type unicast";
  on("leaf1", "ip link set dev Ethernet0 up");
  const std::string before = on("gpu1", show);
  succeed("apply");
  inject({"flap", "gpu1:rail0"});
  EXPECT_THAT(route_from("198.19.0.0", "198.19.200.1"), HasSubstr("via 198.19.0.1 dev rail0"));
  EXPECT_EQ(planned(), "[]");

  // As the first release left a host: its routes are in a boot script, and have no standby.
  on("gpu1",
     "ip link del starctl0; ip route add default via 198.19.0.1 table 1001; sed -i s/starctl0/none/g "
     "/etc/starctl/boot.d/*");
  EXPECT_THAT(planned(), HasSubstr("rail0.standby_routes"));
  succeed("apply");
  inject({"flap", "gpu1:rail0"});
  EXPECT_THAT(route_from("198.19.0.0", "198.19.200.1"), HasSubstr("via 198.19.0.1 dev rail0"));
  succeed("rollback");
  succeed("rollback");
  EXPECT_EQ(on("gpu1", show), before);

  edit_plan("", "s|198.19.0.\\([0-9]*\\)/31|2001:2::\\1/127|g");
  succeed("apply");
  inject({"flap", "gpu1:rail0"});
  EXPECT_THAT(route_from("2001:2::", "2001:2:0:1::1"), HasSubstr("via 2001:2::1 dev rail0"));
  EXPECT_EQ(planned(), "[]");
  succeed("rollback");
  EXPECT_EQ(on("gpu1", show), before);
}

}  // namespace
}  // namespace starctl

#include "configure/device_plan.h"
#include "configure/edit_scripts.h"
#include "core/text.h"
#include "evidence/device_facts.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl::configure {
namespace {

// A host with the one port `a`, whose managers answer as the test says. The guest of FabricHostManagers has real ones.
class SavedConfig : public testing::Test {
 protected:
  DevicePlan plan(const std::vector<Setting>& applied = {}) {
    const Inventory inventory =
        must(load_text("version: 1\nhosts: [{names: h}]\nswitches: [{names: leaf, role: leaf, os: none}]\n"
                       "planes: {compute: {transport: ethernet, cables: cables.csv, mtu: 9000}}\n",
                       fmt::format("a_device,a_port,b_device,b_port,a_address\nh,a,leaf,1,{}\n", planned_address_)));
    ClusterFacts facts{std::vector<DeviceFacts>(2, {Done{}})};
    facts.devices[0].interfaces = std::vector{port_};
    const Profiles profiles = {{"", default_limits()}};
    const Intent intent(inventory, profiles);
    Snapshot snapshot{intent, facts, DeviceId{}, login_ports_};
    snapshot.applied = applied;
    for (const char* step : {"links", "ip.rules", "ip.routes", "ip6.rules", "ip6.routes"})
      answers_.try_emplace(step, "[]");
    std::vector<Captured> items;
    items.reserve(answers_.size());
    for (const auto& [name, out] : answers_) items.push_back({.name = name, .out = out});
    const DevicePlan now = plan_device(snapshot, items);
    files_ = site_files(inventory[DeviceId{}], now.settings);
    if (applied.empty()) return now;
    const RollbackPlan rollback = plan_rollback(snapshot, now);
    objection_ = rollback.objection;
    return rollback.plan;
  }

  // With the name "(none)" if the plan has no such setting.
  Setting saved() { return setting_in(plan(), "a.saved_config"); }
  static Setting setting_in(const DevicePlan& plan, const std::string& name) {
    return plan.find(name) != nullptr ? *plan.find(name) : Setting{"(none)"};
  }

  // The text that the command writes with this function.
  static std::string written(const std::string& command, const std::string& function) {
    const auto words = shell_words_of(command);
    const auto call = std::ranges::find(words, function);
    return std::distance(call, words.end()) > 2 ? call[2] : "(not written)";
  }

  void networkd_has(const std::string& path, const std::string& text) {
    answers_["networkd"] = "";
    answers_["networkd a"] = path + "\n" + text;
  }
  void nm_has(const std::string& name, const std::string& more) {
    answers_["nm devices"] = "a::disconnected\n";
    answers_["nm profiles"] +=
        fmt::format("connection.id:{0}\nconnection.uuid:uuid-{0}\nconnection.type:802-3-ethernet\n{1}\n\n", name, more);
  }
  void port_is_as_planned() {
    port_.mtu = 9000;
    add_address(planned_address_, port_);
    answers_["ip.rules"] = R"([{"src": "10.0.0.0", "table": "1001"}])";
    answers_["ip.routes"] = R"([{"dst": "default", "dev": "a", "table": "1001"}])";
  }

  std::string planned_address_ = "10.0.0.0/31";
  Interface port_{"a", LinkState::up, {}, 1500};
  std::set<std::string> login_ports_ = {"eth0"};
  std::map<std::string, std::string> answers_;
  FilesByName files_;
  std::string objection_;  // to the last rollback that was planned
};

const std::string kNetplansFile = "/run/systemd/network/10-netplan-id0.network";

TEST_F(SavedConfig, NetworkdsFileIsCopiedWithoutTheReplacedAddress) {
  networkd_has("/etc/systemd/network/20-all.network",
               "[Match]\r\nName=a \\\n  b\n# Address=10.9.9.9/24\n[Network]\nDHCP=yes\nVLAN=v7\nAddress = 10.5.0.2/24\n"
               "Gateway=10.5.0.1\nAddress=2001:2::5/64\n[Route]\nDestination=10.6.0.0/16\nGateway=10.5.0.1\n");
  const std::string text = written(saved().command, "set_networkd_file");
  EXPECT_THAT(text, AllOf(HasSubstr("[Match]\nName=a\n\n"), HasSubstr("DHCP=ipv6"), HasSubstr("VLAN=v7"),
                          HasSubstr("Address=2001:2::5/64"), HasSubstr("Address=10.0.0.0/31"),
                          HasSubstr("Gateway=10.0.0.1\nTable=1001"), Not(HasSubstr("10.5.0")), Not(HasSubstr("10.9"))));
  EXPECT_THAT(files_.at("once.sh"), AllOf(HasSubstr("set_networkd_file() {"), HasSubstr("setting a.saved_config")));

  port_is_as_planned();
  networkd_has("/etc/systemd/network/0-starctl-a.network", text);
  EXPECT_THAT(plan().due(), IsEmpty());
}

TEST_F(SavedConfig, WhatIsRightOnlyUntilTheNextFlapIsSaved) {
  port_is_as_planned();
  networkd_has(kNetplansFile, "[Match]\nName=a\n[Network]\nAddress=10.0.0.0/31\n");
  EXPECT_EQ(saved().to, "netplan: mtu 9000");
  answers_["boot settings"] = "setting a.routes 'ip route replace ...'\n";
  EXPECT_EQ(saved().to, "netplan: mtu 9000, routing table 1001");
}

TEST_F(SavedConfig, ABootScriptIsWrittenOnlyToCorrectAnEarlierOne) {
  networkd_has(kNetplansFile, "[Match]\nName=a\n");
  EXPECT_EQ(setting_in(plan(), "a.mtu").keeper, Persistence::itself);
  answers_["boot settings"] = "setting a.mtu 'ip link set dev a mtu 4200'\n";
  EXPECT_EQ(setting_in(plan(), "a.mtu").keeper, Persistence::boot_script);
}

TEST_F(SavedConfig, AnAddressFromDhcpIsNotMadeStatic) {
  port_is_as_planned();
  networkd_has(kNetplansFile, "[Match]\nName=a\n[Link]\nMTUBytes=9000\n[Network]\nDHCP=ipv4\n");
  answers_["dynamic addresses"] = "3: a    inet 10.0.0.0/31 scope global dynamic a\n";
  EXPECT_EQ(saved().name, "(none)");
}

TEST_F(SavedConfig, NetplanIsBypassedOnlyWhereALaterFileCannotDoIt) {
  networkd_has(kNetplansFile, "[Match]\nName=a\n[Network]\nAddress=10.5.0.2/24\n");
  EXPECT_THAT(saved().to.value_or(""), testing::StartsWith("systemd-networkd"));

  const std::string own = "network:\n  version: 2\n  ethernets:\n    id0: {addresses: [10.5.0.2/24], wakeonlan: true}";
  answers_["own /etc/netplan/zz-starctl-a.yaml"] = own + "\n";
  EXPECT_THAT(written(saved().command, "set_netplan_file"),
              AllOf(HasSubstr("id0"), HasSubstr("wakeonlan"), HasSubstr("10.0.0.0/31"), Not(HasSubstr("10.5.0.2"))));
  EXPECT_EQ(written(saved().undo, "set_netplan_file"), own);

  answers_.clear();
  planned_address_ = "";
  networkd_has(kNetplansFile, "[Match]\nName=*\n[Network]\nDHCP=ipv4\n");
  EXPECT_THAT(written(saved().command, "set_networkd_file"), AllOf(HasSubstr("MTUBytes=9000"), HasSubstr("DHCP=ipv4")));
}

TEST_F(SavedConfig, APortWithoutAnOwnerIsTakenOverUnlessTheSiteSaidOtherwise) {
  const auto has_standby = [&] { return contains(setting_in(plan(), "a.routes").command, "starctl0"); };
  EXPECT_TRUE(has_standby());
  answers_["networkd"] = "";
  EXPECT_EQ(saved().name, "(none)");  // it runs, but would not start at boot
  answers_["netplan"] = "";
  answers_["networkd unmanaged /etc/systemd/network/lxc.network"] = "[Match]\nName=lxc*\n[Link]\nUnmanaged=yes\n";
  EXPECT_THAT(written(saved().command, "set_netplan_file"), HasSubstr("0-starctl-a:"));
  EXPECT_FALSE(has_standby());
  for (const auto& [step, answer] :
       {std::pair("ifupdown", "iface a inet manual\n"),
        {"networkd unmanaged /etc/systemd/network/x.network", "[Match]\nName=[ab]\nName=c\n"}}) {
    answers_[step] = answer;
    EXPECT_EQ(saved().name, "(none)") << step;
    EXPECT_TRUE(has_standby());
    answers_.erase(step);
  }
}

TEST_F(SavedConfig, NothingIsSavedThatCouldDisturbTheLogin) {
  networkd_has("/etc/systemd/network/a.network", "[Match]\nName=a\n");
  answers_["networkd unloaded"] = "";
  EXPECT_EQ(saved().obstacle, "");
  answers_["networkd unloaded"] = "/etc/netplan/50-cloud-init.yaml\n";
  answers_["networkd removed eth0"] = "/etc/systemd/network/eth0.network\n";
  EXPECT_THAT(saved().obstacle, AllOf(HasSubstr("50-cloud-init.yaml"), HasSubstr("eth0.network")));
  EXPECT_EQ(setting_in(plan(), "a.address").keeper, Persistence::boot_script);
  login_ports_ = {"a"};
  EXPECT_EQ(saved().name, "(none)");
}

TEST_F(SavedConfig, TwoOwnersAreLeftForTheUserToSettle) {
  networkd_has("/etc/systemd/network/a.network", "[Match]\nName=a\n");
  nm_has("Wired", "connection.interface-name:a\nconnection.autoconnect:yes");
  EXPECT_THAT(saved().obstacle, HasSubstr("both NetworkManager and systemd-networkd"));
}

TEST_F(SavedConfig, TheProfileThatNetworkManagerWouldStartIsTheOneThatCounts) {
  nm_has("any", "connection.multi-connect:3\nconnection.autoconnect:yes\nconnection.autoconnect-priority:1");
  nm_has("other", "connection.interface-name:b\nconnection.autoconnect:yes\nconnection.autoconnect-priority:9");
  nm_has("manual", "connection.interface-name:a\nconnection.autoconnect:no\nconnection.autoconnect-priority:9");
  EXPECT_THAT(saved().command, HasSubstr("set_nm_profile starctl-a a ethernet uuid-any "));
  EXPECT_THAT(saved().undo, HasSubstr("remove_nm_profile starctl-a && try_nm_profile a uuid uuid-any"));

  nm_has("starctl-a",
         "connection.interface-name:a\nconnection.autoconnect:yes\nconnection.autoconnect-priority:998\n"
         "802-3-ethernet.mtu:4200\nipv4.method:manual\nipv4.addresses:10.5.0.2/24");
  EXPECT_THAT(saved().command, HasSubstr("ipv4.addresses 10.0.0.0/31 "));
  EXPECT_THAT(saved().undo, AllOf(HasSubstr("mtu 4200 "), HasSubstr("ipv4.addresses 10.5.0.2/24 "),
                                  Not(HasSubstr("remove_nm_profile"))));
}

TEST_F(SavedConfig, AProfileForAnyPortIsNeverTakenOffAnotherOne) {
  nm_has("any", "connection.autoconnect:yes\nipv4.method:manual\nipv4.addresses:10.9.0.2/24");
  EXPECT_THAT(saved().command, HasSubstr("uuid-any"));
  EXPECT_THAT(saved().undo, Not(HasSubstr("uuid-any")));
  answers_["nm devices"] += "eth0:uuid-any:connected\n";
  EXPECT_THAT(saved().command + saved().undo, AllOf(HasSubstr("set_nm_profile"), Not(HasSubstr("uuid-any"))));
}

TEST_F(SavedConfig, AnMtuAloneStartsNoDisabledProfileAndWaitsForNoDhcp) {
  planned_address_ = "";
  nm_has("off", "connection.interface-name:a\nconnection.autoconnect:no\nipv4.method:auto");
  EXPECT_EQ(saved().name, "(none)");
  EXPECT_EQ(setting_in(plan(), "a.mtu").keeper, Persistence::boot_script);
  nm_has("on", "connection.interface-name:a\nconnection.autoconnect:yes\nipv4.method:auto");
  EXPECT_THAT(saved().command, HasSubstr("try_nm_profile a id starctl-a"));
  answers_["dynamic addresses"] = "3: a    inet 10.3.0.9/24 scope global dynamic a\n";
  EXPECT_THAT(saved().command, HasSubstr("start_nm_profile a 60 id starctl-a"));
}

TEST_F(SavedConfig, AProfileThatACopyCannotReplaceIsLeftToTheUser) {
  nm_has("own", "connection.interface-name:a\nconnection.autoconnect:yes");
  answers_["nm profiles"] += "connection.id:v7\nconnection.uuid:uuid-v7\nconnection.type:vlan\nvlan.parent:uuid-own\n";
  EXPECT_THAT(saved().obstacle, HasSubstr("would lose its parent"));
  nm_has("top", "connection.interface-name:a\nconnection.autoconnect:yes\nconnection.autoconnect-priority:999");
  EXPECT_THAT(saved().obstacle, HasSubstr("highest priority"));
}

TEST_F(SavedConfig, WhatARebootOrADhcpTimeoutWouldRemoveIsNotCalledSaved) {
  port_is_as_planned();
  const std::string file = "[Match]\nName=a\n[Link]\nMTUBytes=9000\n[Network]\nAddress=10.0.0.0/31\n";
  networkd_has("/run/systemd/network/a.network", file);
  EXPECT_THAT(written(saved().command, "set_networkd_file"), HasSubstr("Address=10.0.0.0/31"));
  networkd_has("/run/systemd/network/0-new-starctl-a.network", file);
  EXPECT_EQ(saved().name, "(none)");
  EXPECT_THAT(plan().gaps, IsEmpty());
  answers_["unsaved trials"] = "/etc/systemd/network/0-starctl-a.network.trial\n";
  EXPECT_THAT(plan().gaps, ElementsAre(HasSubstr("a reboot would discard it")));

  const auto with_profile = [&](const std::string& method, const std::string& directory) {
    answers_.erase("networkd a");
    answers_.erase("nm profiles");
    nm_has("own",
           "connection.interface-name:a\nconnection.autoconnect:yes\n802-3-ethernet.mtu:9000\n"
           "ipv4.addresses:10.0.0.0/31\nipv4.method:" +
               method);
    answers_["nm files"] = fmt::format("uuid-own:{}/NetworkManager/system-connections/own.nmconnection\n", directory);
    return saved();
  };
  EXPECT_EQ(with_profile("manual", "/etc").name, "(none)");
  EXPECT_THAT(with_profile("manual", "/run").command, HasSubstr("set_nm_profile starctl-a a ethernet uuid-own"));
  EXPECT_THAT(with_profile("auto", "/etc").command, HasSubstr("ipv4.addresses 10.0.0.0/31 ipv4.method manual"));

  answers_.erase("nm profiles");
  EXPECT_THAT(plan().notes, Contains(HasSubstr("no network manager or starctl sets it at boot")));
}

TEST_F(SavedConfig, NetplanIsBypassedWhereItWouldDropSettingsOrThePortsName) {
  networkd_has(kNetplansFile, "[Match]\nName=*\n[Network]\nIPv6AcceptRA=no\n");
  EXPECT_THAT(written(saved().command, "set_networkd_file"), HasSubstr("IPv6AcceptRA=no"));
  networkd_has(kNetplansFile, "[Match]\nPermanentMACAddress=02:00:00:00:00:01\n");
  EXPECT_THAT(saved().to.value_or(""), testing::StartsWith("systemd-networkd"));
  networkd_has(kNetplansFile, "[Match]\nPermanentMACAddress=02:00:00:00:00:01\nName=a\n");
  EXPECT_THAT(saved().to.value_or(""), testing::StartsWith("netplan"));
}

TEST_F(SavedConfig, ARollbackKeepsAnEditedFileAndWhatItStates) {
  networkd_has("/etc/systemd/network/a.network", "[Match]\nName=a\n");
  const auto applied = plan().due();
  const std::string text = written(saved().command, "set_networkd_file");
  port_is_as_planned();
  const auto undone_with = [&](const std::string& file, const std::string& routes) {
    answers_["own /etc/systemd/network/0-starctl-a.network"] = file;
    answers_["present routes a"] = routes;
    std::vector<std::string> names;
    for (const Setting& each : plan(applied).settings) {
      if (each.obstacle.empty()) names.push_back(each.name);
    }
    return join(names, " ");
  };
  EXPECT_EQ(undone_with(text, ""), "a.saved_config a.routes a.address a.mtu");
  EXPECT_EQ(undone_with("", ""), "a.saved_config a.routes a.address a.mtu");
  EXPECT_EQ(undone_with(text + "\n[Network]\nDNS=10.0.0.9", ""), "");
  EXPECT_EQ(undone_with(text, "10.7.0.0/16 via 10.0.0.1\n"), "");
  undone_with(text, "");
  EXPECT_EQ(objection_, "");
  answers_["networkd unloaded"] = "/etc/systemd/network/eth0.network\n";
  undone_with(text, "");
  EXPECT_THAT(objection_, HasSubstr("eth0.network"));
}

}  // namespace
}  // namespace starctl::configure

#include "tests/support/cumulus_switch.h"

#include <filesystem>

#include "core/text.h"

namespace starctl {
namespace {

// What is out of service has a file under `out`.
const std::map<std::string, std::string> kCumulusPrograms = {
    {"ssh", "SSH_CONNECTION='127.0.0.1 1 127.0.0.1 22' exec sh"},
    {"id", "echo 0"},
    {"ip", R"sh(case $* in
  'link set dev '*' down') touch "$top/out/$4" ;;
  'link set dev '*' up') rm -f "$top/out/$4" ;;
  'route replace '*) ;;
  '-o link show dev '*) if [ -e "$top/out/$5" ]; then echo "3: $5: <BROADCAST>"; else echo "3: $5: <BROADCAST,UP>"; fi; exit ;;
  '-4 -o route show table all dev swp1') [ -e "$top/out/swp1" ] || echo '198.18.9.0/24 via 198.18.0.1'; exit ;;
  '-4 -o route show '*) exit ;;
  *'route get '*) echo 'local 127.0.0.1 dev lo src 127.0.0.1'; exit ;;
  '-o address show to '*) echo '1: lo inet 127.0.0.1/8 scope host lo'; exit ;;
  '-o link') echo '1: lo: <LOOPBACK,UP>'; exit ;;
  *) exit 1 ;;
esac
echo "ip $*" >>"$top/changes")sh"},
    {"vtysh", R"sh(case $* in
  *'no bgp graceful-shutdown') rm -f "$top/out/bgp" ;;
  *'bgp graceful-shutdown') touch "$top/out/bgp" ;;
  *) echo '!'; [ ! -e "$top/out/bgp" ] || echo 'bgp graceful-shutdown'; echo 'router bgp 65001'; exit ;;
esac
echo "vtysh $*" >>"$top/changes")sh"}};

}  // namespace

CumulusSwitch::CumulusSwitch() : api_("/nvue_v1/", [this](const std::string& request) { return answer(request); }) {
  for (const auto& [name, body] : kCumulusPrograms)
    std::filesystem::permissions(scratch_.write("bin/" + name, fmt::format("#!/bin/sh\ntop=${{0%/bin/*}}\n{}\n", body)),
                                 std::filesystem::perms::owner_all);
  std::filesystem::create_directory(scratch_ / "out");
  scratch_.write("changes", "");
}

void CumulusSwitch::configure_through_nvue() {
  const std::lock_guard lock(mutex_);
  is_managed_ = true;
  has_own_files_ = false;
}

void CumulusSwitch::edit_files_by_hand() {
  const std::lock_guard lock(mutex_);
  has_own_files_ = true;
}

void CumulusSwitch::fail_applies(bool fails) {
  const std::lock_guard lock(mutex_);
  fails_ = fails;
}

bool CumulusSwitch::is_shut(const std::string& port) const {
  return std::filesystem::exists(scratch_ / ("out/" + port));
}
bool CumulusSwitch::is_drained() const { return is_shut("bgp"); }
std::string CumulusSwitch::shell_changes() const { return contents_of(scratch_ / "changes"); }

bool CumulusSwitch::has_lost_its_files() const {
  const std::lock_guard lock(mutex_);
  return has_lost_its_files_;
}

int CumulusSwitch::revisions_applied() const {
  const std::lock_guard lock(mutex_);
  return revisions_applied_;
}

// Ports that are set alike share a key.
std::string CumulusSwitch::applied_revision() const {
  const auto is_out = [&](const char* name) { return out_in_nvue_.contains(name) && out_in_nvue_.at(name); };
  std::string ports;
  if (is_managed_) ports = R"(,"swp1-2":{"type":"swp"})";
  for (const char* port : {"swp1", "swp2"}) {
    if (is_out(port)) ports += fmt::format(R"(,"{}":{{"link":{{"state":{{"down":{{}}}}}}}})", port);
  }
  const std::string bgp =
      fmt::format(R"("router":{{"bgp":{{"enable":"on"{}}}}},)", is_out("bgp") ? R"(,"graceful-shutdown":"on")" : "");
  return fmt::format(
      "{{{}\"system\":{{\"config\":{{\"auto-save\":{{\"enable\":\"on\"}}}}}},\"interface\":{{\"eth0\":{{\"type\":"
      "\"eth\"}}{}}}}}",
      is_managed_ ? bgp : "", ports);
}

// Returns the state in which the revision ends. A question that gets no answer times out.
std::string CumulusSwitch::apply(const std::string& request) {
  if (has_own_files_ && !contains(request, R"("ays":"ays_yes")")) return "ays_fail";
  if (fails_) return "apply_fail";
  has_lost_its_files_ = has_lost_its_files_ || has_own_files_;
  has_own_files_ = false;
  ++revisions_applied_;
  for (const char* port : {"swp1", "swp2"}) {
    const std::string start = fmt::format(R"("{}":{{"link":{{"state":{{")", port);
    if (contains(patch_, start)) out_in_nvue_[port] = contains(patch_, start + "down");
  }
  if (contains(patch_, "graceful-shutdown")) out_in_nvue_["bgp"] = contains(patch_, R"("graceful-shutdown":"on")");
  for (const std::string name : {"swp1", "swp2", "bgp"}) {
    std::filesystem::remove(scratch_ / ("out/" + name));
    if (out_in_nvue_[name]) scratch_.write("out/" + name, "");
  }
  return "applied_and_saved";
}

// It sees the path of a GET, or else the body.
lab::HttpsAnswer CumulusSwitch::answer(const std::string& request) {
  const std::lock_guard lock(mutex_);
  if (request == "{}") return {200, R"({"4":{"state":"pending"}})"};
  if (contains(request, R"("state":"apply")")) {
    state_ = apply(request);
    return {200, R"({"state":"apply"})"};
  }
  if (request.starts_with('{')) {
    patch_ = request;
    return {200, request};
  }
  if (request == "revision") return {200, fmt::format(R"({{"4":{{"state":"{}"}}}})", state_)};
  if (request == "revision/4") return {200, fmt::format(R"({{"state":"{}"}})", state_)};
  if (request == "?rev=applied&filled=false") return {200, applied_revision()};
  if (request == "vrf/default/router/bgp/neighbor") return {200, R"({"swp2":{"state":"established"}})"};
  if (request != "interface") return {};
  const auto port = [&](const char* name) {
    const char* state = is_shut(name) ? "down" : "up";
    return fmt::format(R"("{}":{{"type":"swp","link":{{"admin-status":"{}","oper-status":"{}"}}}})", name, state,
                       state);
  };
  return {200, fmt::format("{{{},{}}}", port("swp1"), port("swp2"))};
}

}  // namespace starctl

#include "tests/support/mock_nvue.h"

#include <regex>

#include "core/text.h"

namespace starctl {
namespace {

using MockJson = nlohmann::json;

const MockJson& json_at(const MockJson& json, const std::string& pointer) {
  static const MockJson nothing = MockJson::object();
  return json.contains(MockJson::json_pointer(pointer)) ? json.at(MockJson::json_pointer(pointer)) : nothing;
}

std::string plain_text(const MockJson& json) { return json.is_string() ? json.get<std::string>() : json.dump(); }

// Each value as `nv set` would spell it, but with texts in quotes.
void flatten_nvue(const MockJson& json, const std::string& path, std::vector<std::string>& lines) {
  if (!json.is_object() || json.empty()) return lines.push_back(json.is_object() ? path : path + " " + json.dump());
  for (const auto& each : json.items())
    flatten_nvue(each.value(), path + (path.empty() ? "" : " ") + each.key(), lines);
}

// NVUE drops a container that has become empty, unless it is a member of a set.
void prune_nvue(MockJson& json) {
  static const std::regex member(R"(up|down|disabled|\dx|[0-9a-f.:]+(/\d+)?|swp\d+(s\d)?)");
  for (auto each = json.begin(); each != json.end();) {
    if (each->is_object()) prune_nvue(*each);
    each = each->is_object() && each->empty() && !std::regex_match(each.key(), member) ? json.erase(each)
                                                                                       : std::next(each);
  }
}

std::regex nvue_schema(bool is_newer) {
  const std::string on = is_newer ? R"("(en|dis)abled")" : R"re("(on|off)")re";
  const std::string enable = (is_newer ? "state " : "enable ") + on;
  const std::string address =
      is_newer ? R"((ipv4 address [\d.]+|ipv6 address [\da-f:]+)/\d+)" : R"(ip address [\da-f.:]+/\d+)";
  const std::vector<std::string> rules = {
      fmt::format(R"re(interface lo (type "loopback"|{}))re", address),
      fmt::format(
          R"re(interface swp[1-4](s[0-7])? (type "swp"|description ".*"|{}|qos pfc-watchdog state "(en|dis)able"))re",
          address),
      R"re(interface swp[1-4](s[0-7])? link (state (up|down)|mtu \d{3,4}|fec "(auto|baser|off|rs)"|speed "(auto|(25|50|100|200|400|800)G)"))re",
      R"re(interface swp[1-4] link breakout ([1248]x|disabled))re",
      fmt::format(R"re(qos roce ({}|mode "loss(y|less)"))re", enable),
      R"re(qos mapping default-global (trust "(l2|l3|both|port)"|dscp \d\d? switch-priority [0-7]))re",
      R"re(system hostname "[A-Za-z][A-Za-z\d-]*")re",
      R"(system forwarding hash-seed \d+)",
      fmt::format(R"re(router bgp ({}|autonomous-system \d+|router-id "[\d.]+"))re", enable),
      fmt::format("vrf default router bgp ({}|path-selection multipath aspath-ignore {})", enable, on),
      fmt::format(R"(vrf default router bgp address-family ipv[46]-unicast ({}|multipaths ebgp \d+))", enable),
      R"(vrf default router bgp address-family (ipv4-unicast network [\d.]+|ipv6-unicast network [\da-f:]+)/\d+)",
      fmt::format(
          R"re(vrf default router bgp neighbor \S+ (type "(un)?numbered"|remote-as (\d+|"external")|description ".*"|address-family ipv[46]-unicast {}))re",
          enable)};
  return std::regex("(" + join(rules, ")|(") + ")");
}

}  // namespace

MockNvue::MockNvue(std::string name, int minor_release)
    : MockSwitch(std::move(name), "/nvue_v1/"),
      minor_release_(minor_release),
      applied_({{"interface", {{"eth0", {{"type", "eth"}}}}}, {"system", {{"hostname", "cumulus"}}}}),
      running_(applied_) {
  saved_ = MockNvue::running_text();
}

void MockNvue::change_by_hand(const std::string& change) {
  const auto held = lock();
  applied_.merge_patch(MockJson::parse(change));
  prune_nvue(applied_);
  running_ = applied_;
  saved_ = running_text();
}

void MockNvue::leave_pending(const std::string& patch) {
  const auto held = lock();
  MockRevision& revision = revisions_[fmt::to_string(revisions_.size() + 1)] = {applied_};
  revision.config.merge_patch(MockJson::parse(patch));
}

void MockNvue::leave_at_prompt() {
  const auto held = lock();
  revisions_.at(fmt::to_string(revisions_.size())).state = "ays";
}

void MockNvue::edit_files_by_hand(const std::string& address, const std::string& file) {
  const auto held = lock();
  edited_file_ = file;
  address_in_file_ = address;
}

bool MockNvue::has_edited_files() {
  const auto held = lock();
  return !edited_file_.empty();
}

std::string MockNvue::running_text() const {
  std::vector<std::string> lines;
  flatten_nvue(running_, "", lines);
  return join(lines, "\n") + "\n";
}

std::string MockNvue::hostname() const { return plain_text(json_at(running_, "/system/hostname")); }

bool MockNvue::is_on(const MockJson& config, const std::string& feature) const {
  return json_at(config, feature + (is_newer() ? "/state" : "/enable")) == (is_newer() ? "enabled" : "on");
}

std::map<std::string, MockSwitch::Port> MockNvue::ports() const {
  std::map<std::string, Port> all;
  const auto add = [&](const std::string& name, std::uint64_t fastest) {
    const MockJson& own = json_at(running_, "/interface/" + name);
    const std::string speed = plain_text(json_at(own, "/link/speed"));
    Port& port = all[name] = {!own.empty() && !json_at(own, "/link/state").contains("down"),
                              parse_number<std::uint64_t>(speed.substr(0, speed.size() - 1)).value_or(fastest),
                              {},
                              true};
    for (const char* family : {"/ip/address", "/ipv4/address", "/ipv6/address"}) {
      for (const auto& each : json_at(own, family).items()) port.addresses.insert(each.key());
    }
  };
  for (int cage = 1; cage <= 4; ++cage) {
    const MockJson& modes = json_at(running_, fmt::format("/interface/swp{}/link/breakout", cage));
    const int legs = modes.empty() ? 1 : parse_number<int>(modes.begin().key().substr(0, 1)).value_or(0);
    for (int leg = 0; leg < legs; ++leg)
      add(legs == 1 ? fmt::format("swp{}", cage) : fmt::format("swp{}s{}", cage, leg), 800 / legs);
  }
  if (!address_in_file_.empty()) all["swp4"].addresses.insert(address_in_file_);
  return all;
}

MockSwitch::Routing MockNvue::routing() const {
  Routing own{plain_text(json_at(running_, "/router/bgp/autonomous-system"))};
  if (!is_on(running_, "/router/bgp") || !is_on(running_, "/vrf/default/router/bgp")) return own;
  for (const auto& each : json_at(running_, "/vrf/default/router/bgp/neighbor").items()) {
    if (!contains(each.key(), ":") || is_on(each.value(), "/address-family/ipv6-unicast"))
      own.peers[each.key()] = plain_text(json_at(each.value(), "/remote-as"));
  }
  return own;
}

std::string MockNvue::schema_error(const MockJson& patch) const {
  static const std::regex older = nvue_schema(false);
  static const std::regex newer = nvue_schema(true);
  std::vector<std::string> lines;
  flatten_nvue(patch, "", lines);
  const auto unsets = std::erase_if(lines, [](const std::string& line) { return line.ends_with(" null"); });
  if (unsets > 0 && !lines.empty()) return "a patch may set or unset, but not both";
  for (const auto& line : lines) {
    if (!std::regex_match(line, is_newer() ? newer : older)) return "not in the schema: " + line;
  }
  return "";
}

std::string MockNvue::constraint_error(const MockJson& config) const {
  for (const auto& each : json_at(config, "/interface").items()) {
    const std::string cage = each.key().substr(0, each.key().find('s', 1));
    if (!each.value().contains("type")) return each.key() + " has no type";
    if (json_at(each.value(), "/link/state").size() > 1) return each.key() + " is both up and down";
    if (json_at(each.value(), "/link/breakout").size() > 1) return each.key() + " has two breakout modes";
    if (cage != each.key() && json_at(config, "/interface/" + cage + "/link/breakout").empty())
      return cage + " has no breakout";
    if (json_at(each.value(), "/qos/pfc-watchdog/state") == "enable" && json_at(config, "/qos/roce/mode") != "lossless")
      return "the watchdog needs PFC";
  }
  const MockJson& global = json_at(config, "/router/bgp");
  if (!json_at(config, "/vrf/default/router/bgp").empty() &&
      !(global.contains("autonomous-system") && global.contains("router-id")))
    return "BGP requires autonomous-system and router-id";
  for (const auto& each : json_at(config, "/vrf/default/router/bgp/neighbor").items()) {
    const bool is_interface = each.key().starts_with("swp");
    if (json_at(each.value(), "/type") != (is_interface ? "unnumbered" : "numbered") ||
        !each.value().contains("remote-as") || (is_interface && json_at(config, "/interface/" + each.key()).empty()))
      return "the neighbor " + each.key() + " is incomplete";
  }
  return "";
}

lab::HttpsAnswer MockNvue::patch_revision(MockRevision& revision, const MockJson& patch) const {
  const std::string error = revision.state == "pending" ? schema_error(patch) : "the revision is not pending";
  if (!error.empty()) return {400, MockJson{{"detail", error}}.dump()};
  revision.config.merge_patch(patch);
  prune_nvue(revision.config);
  return {200, patch.dump()};
}

void MockNvue::finish(MockRevision& revision) {
  stop_timer();
  for (auto& [id, other] : revisions_) {
    if (other.state == "applied_and_saved") other.state = "inactive";
  }
  revision.state = "applied_and_saved";
  applied_ = running_;
  saved_ = running_text();
}

void MockNvue::reload(MockRevision& revision) {
  running_ = revision.config;
  edited_file_.clear();
  address_in_file_.clear();
  revision.warning.clear();
  if (revision.timer == Millis()) return finish(revision);
  revision.state = "confirm";
  start_timer(revision.timer);
}

void MockNvue::revert() {
  running_ = applied_;
  for (auto& [id, revision] : revisions_) {
    if (revision.state == "confirm") revision.state = "confirm_fail";
  }
}

void MockNvue::start_apply(MockRevision& revision, const MockJson& request) {
  revision.state = "apply";
  if (std::ranges::any_of(revisions_, [](const auto& each) { return each.second.state == "ays"; })) return;
  revision.timer = std::chrono::seconds(json_at(request, "/state-controls").value("confirm", 0));
  revision.warning = running_ != applied_ ? "another apply is in progress" : constraint_error(revision.config);
  if (revision.config == applied_) revision.warning = "no config diff";
  revision.state = "invalid";
  if (!revision.warning.empty()) return;
  if (is_on(revision.config, "/router/bgp") != is_on(applied_, "/router/bgp"))
    revision.warning = "The frr service will be restarted.\n";
  if (json_at(revision.config, "/system/hostname") != hostname())
    revision.warning += "The hostname will be replaced.\n";
  if (!edited_file_.empty())
    revision.warning += "These files were changed, and will be overwritten.\n\t- " + edited_file_;
  revision.state = "ays";
  if (revision.warning.empty() || json_at(request, "/auto-prompt/ays") == "ays_yes") reload(revision);
}

lab::HttpsAnswer MockNvue::move_revision(MockRevision& revision, const MockJson& request) {
  const std::string move = fmt::format("{} {}", revision.state, request.value("state", ""));
  if (move == "pending apply") {
    start_apply(revision, request);
  } else if (move == "ays ays_yes") {
    reload(revision);
  } else if (move == "ays ays_no") {
    revision.state = "ays_fail";
  } else if (move == "confirm confirm_yes") {
    finish(revision);
  } else if (move == "confirm confirm_no") {
    stop_timer();
    revert();
  } else {
    return {409, MockJson{{"detail", "no such transition: " + move}}.dump()};
  }
  return {200, request.dump()};
}

MockJson MockNvue::counters() {
  const std::uint64_t count = next_count();
  return {{"in-errors", 0}, {"in-drops", 0}, {"out-drops", 0}, {"in-bytes", count}, {"out-bytes", count}};
}

MockJson MockNvue::interfaces() {
  const auto address_list = [&](const std::string& address) {
    return MockJson::json_pointer(!is_newer()              ? "/ip/address"
                                  : contains(address, ":") ? "/ipv6/address"
                                                           : "/ipv4/address");
  };
  MockJson all = {{"eth0", {{"type", "eth"}, {"link", {{"oper-status", "up"}}}}}};
  all["eth0"][address_list("")]["127.0.0.1/24"] = MockJson::object();
  for (const auto& [name, port] : ports()) {
    MockJson& own = all[name] = {{"type", "swp"}};
    const MockJson& mtu = json_at(running_, "/interface/" + name + "/link/mtu");
    own["link"] = {{"admin-status", port.is_enabled ? "up" : "down"},
                   {"oper-status", is_linked(name) ? "up" : "down"},
                   {"fec", is_linked(name) ? "rs" : "none"},
                   {"mtu", mtu.is_number() ? mtu : MockJson(9216)}};
    if (!is_newer()) own["link"]["stats"] = counters();
    (is_newer() ? own["counters"]["link"] : own["link"]["stats"])["carrier-transitions"] = 1;
    for (const auto& address : port.addresses) own[address_list(address)][address] = MockJson::object();
    if (!is_linked(name)) continue;
    own["link"]["speed"] = fmt::format("{}G", port.gigabits);
    own["lldp"]["neighbor"][cables_.at(name).advertised_name()]["port"]["name"] = cables_.at(name).port;
  }
  return all;
}

MockJson MockNvue::roce() const {
  if (!is_on(running_, "/qos/roce")) return MockJson::object();
  MockJson shown = MockJson::parse(R"({"prio-map":{"3":{"dscp":"24,25,26,27,28,29,30,31"}},"congestion-control":
      {"congestion-mode":"ECN","enabled-tc":"0,3","min-threshold":"146.48 KB","max-threshold":"1.43 MB"}})");
  shown["mode"] = json_at(running_, "/qos/roce/mode");
  if (shown["mode"] == "lossless") shown["pfc"]["pfc-priority"] = "3";
  return shown;
}

// Returns null for a path that does not exist.
MockJson MockNvue::operational(const std::string& path) {
  if (path == "interface") return interfaces();
  if (path == "system") return {{"version", {{"product-release", fmt::format("5.{}.0", minor_release_)}}}};
  if (path == "platform") return {{"system-type", "SN5600"}, {"serial-number", "STAND-IN-" + name()}};
  if (path == "platform/environment/fan") return {{"FAN1/1", {{"state", "ok"}}}};
  if (path == "platform/environment/psu") return {{"PSU1", {{"state", "ok"}}}};
  if (path == "qos/roce") return roce();
  if (path == "interface?rev=applied&filled=false") return applied_["interface"];
  if (path == "system/forwarding?rev=applied") return json_at(applied_, "/system/forwarding");
  if (matches_wildcard(path, "platform/transceiver/swp?")) return {{"cable-type", "Passive copper cable"}};
  if (path.ends_with(is_newer() ? "/link/phy/health" : "/link/phy-detail"))
    return {{"raw-ber", "2E-9"}, {"effective-ber", "15E-255"}, {"effective-errors", 0}};
  MockJson shown;
  if (is_newer() && path.ends_with("/counters")) {
    shown = counters();
    shown["qos"]["pfc-stats"]["3"]["rx-pause-frames"] = 0;
  }
  if (!path.starts_with("vrf/default/router/bgp/neighbor")) return shown;
  for (const auto& [peer, is_up] : sessions())
    shown[peer][is_newer() ? "session-state" : "state"] = is_up ? "established" : "idle";
  return shown;
}

lab::HttpsAnswer MockNvue::answer(const std::string& method, const std::string& path, const std::string& body) {
  const auto describe = [](const MockRevision& revision) {
    MockJson shown = {{"state", revision.state}};
    if (!revision.warning.empty()) shown["transition"]["issue"]["0"]["message"] = revision.warning;
    return shown;
  };
  if (path == "revision") {
    if (method == "POST") leave_pending("{}");
    auto all = MockJson::object();
    for (const auto& [id, revision] : revisions_) {
      if (method == "GET" || id == fmt::to_string(revisions_.size())) all[id] = describe(revision);
    }
    return {200, all.dump()};
  }
  if (path == "?rev=applied&filled=false") return {200, applied_.dump()};
  for (auto& [id, revision] : revisions_) {
    if (path == fmt::format("?rev={}&filled=false", id)) return {200, revision.config.dump()};
    if (path == "?rev=" + id && method == "PATCH") return patch_revision(revision, MockJson::parse(body));
    if (path != "revision/" + id) continue;
    return method == "PATCH" ? move_revision(revision, MockJson::parse(body))
                             : lab::HttpsAnswer{200, describe(revision).dump()};
  }
  const MockJson shown = method == "GET" ? operational(path) : MockJson();
  return shown.is_null() ? lab::HttpsAnswer{} : lab::HttpsAnswer{200, shown.dump()};
}

}  // namespace starctl

#include "tests/support/mock_eos.h"

#include <regex>

#include "core/text.h"

namespace starctl {
namespace {

struct EosRule {
  std::regex mode;
  std::regex statement;  // its first group is the keyword: a later statement with the same keyword replaces it
  std::regex removal;    // what may follow `no` or `default`
};

const std::vector<EosRule>& eos_grammar() {
  const auto rule = [](const std::string& mode, const std::string& keyword, const std::string& rest) {
    return EosRule{std::regex(mode), std::regex(fmt::format("({}){}", keyword, rest)),
                   std::regex(fmt::format("({})({})?", keyword, rest))};
  };
  const std::string port = "interface Ethernet.*";
  const std::string bgp = R"(router bgp \d+)";
  static const std::vector<EosRule> rules = {
      rule("", "ip routing", "( ipv6 interfaces)?"),
      rule("", "hostname", R"( [\w-]+)"),
      rule("", "ipv6 unicast-routing", ""),
      rule("", R"(ip route \S+)", R"( \S+)"),
      rule("", R"(username \w+)", R"( secret \S+)"),
      rule("", "ip load-sharing trident", " [0-5]"),
      rule("", R"(qos map dscp \d+)", " to traffic-class [0-7]"),
      rule("", "priority-flow-control pause watchdog default timeout", R"( \d\.\d\d)"),
      rule("", "priority-flow-control pause watchdog action", " (drop|errdisable)"),
      rule("interface .*", "ip address", R"( [\d.]+/\d+)"),
      rule(port, R"(ipv6 address [\da-f:]+/\d+)", ""),
      rule(port, "ipv6 enable|shutdown|switchport", ""),
      rule(port, "switchport access vlan", R"( \d+)"),
      rule(port, "description", " .+"),
      rule(port, "mtu", R"( ([1-8]\d{3}|9[01]\d\d|920\d|921[0-4]))"),
      rule(port, "speed", " (800g-8|400g-[48]|200g-[24]|100g-[124]|50g-[12]|25g)"),
      rule(port, "error-correction encoding", " (reed-solomon|fire-code)"),
      rule(port, "qos trust", " (cos|dscp)"),
      rule(port, "priority-flow-control priority [0-7]", " (no-)?drop"),
      rule(port, "priority-flow-control", " on"),
      rule("uc-tx-queue [0-7]", "random-detect ecn",
           R"( minimum-threshold \d+ kbytes maximum-threshold \d+ kbytes max-mark-probability \d+)"),
      rule(bgp, "router-id", R"( [\d.]+)"),
      rule(bgp, "maximum-paths", R"( \d+)"),
      rule(bgp, R"(neighbor interface Ethernet\S+)", R"( peer-group \w+ remote-as \d+)"),
      rule(bgp, R"(neighbor \S+ remote-as)", R"( [1-9]\d*)"),
      rule(bgp, R"(neighbor \S+ description)", " .+"),
      rule(bgp, R"(neighbor \S+)", " peer group"),
      rule("address-family ipv[46]", R"(neighbor \S+ activate)", ""),
      rule("address-family ipv4", R"(neighbor \S+ next-hop address-family ipv6)", " originate"),
      rule("address-family ipv4", R"(network [\d.]+/\d+)", ""),
      rule("address-family ipv6", R"(network [\da-f:]+/\d+)", "")};
  return rules;
}

bool opens_a_mode(const std::vector<std::string>& mode, const std::string& command) {
  static const std::regex modes(
      R"(>(interface (Ethernet[1-4]/[1-8]|Loopback\d+)|router bgp \d+)|interface Ethernet.*>uc-tx-queue [0-7]|router bgp \d+>address-family ipv[46])");
  return mode.size() < 2 && std::regex_match(fmt::format("{}>{}", join(mode, ""), command), modes);
}

void erase_statements(std::set<std::string>& statements, const std::string& keyword) {
  std::erase_if(statements, [&](const std::string& each) {
    const bool is_another_kind = keyword == "priority-flow-control" && !each.ends_with(" on");
    return !is_another_kind && (each == keyword || each.starts_with(keyword + " ") || each == "no " + keyword);
  });
}

// Removing a neighbour also removes its statements in the address families.
void erase_below(const std::vector<std::string>& mode, const std::string& keyword, auto& config) {
  for (auto& [inner, statements] : config) {
    if (mode.size() == 1 && inner.size() == 2 && inner[0] == mode[0]) erase_statements(statements, keyword);
  }
}

}  // namespace

MockEos::MockEos(std::string name) : MockSwitch(std::move(name), "/command-api") {
  running_[{}] = {"username admin secret stand-in-hash"};
  saved_ = MockEos::running_text();
}

bool MockEos::has(const Mode& mode, const std::string& statement) const {
  return running_.contains(mode) && running_.at(mode).contains(statement);
}

std::string MockEos::value_of(const Mode& mode, const std::string& keyword) const {
  if (!running_.contains(mode)) return "";
  const auto found = running_.at(mode).lower_bound(keyword + " ");
  return found != running_.at(mode).end() && found->starts_with(keyword + " ") ? found->substr(keyword.size() + 1) : "";
}

std::string MockEos::hostname() const {
  const std::string own = value_of({}, "hostname");
  return own.empty() ? "localhost" : own;
}

// A port takes as many lanes as its speed says, and the interfaces of those lanes are then hidden.
std::map<std::string, MockSwitch::Port> MockEos::ports() const {
  std::map<std::string, Port> all;
  const bool routes_ipv6 = has({}, "ipv6 unicast-routing");
  const bool routes_over_ipv6 = has({}, "ip routing ipv6 interfaces");
  for (int cage = 1; cage <= 4; ++cage) {
    for (int lane = 1, lanes = 8; lane <= 8; lane += lanes) {
      const std::string name = fmt::format("Ethernet{}/{}", cage, lane);
      const Mode mode = {"interface " + name};
      const std::string speed = value_of(mode, "speed");
      if (contains(speed, "-")) lanes = speed.back() - '0';
      Port& port = all[name] = {!has(mode, "shutdown"),
                                parse_number<std::uint64_t>(speed.substr(0, speed.find('g'))).value_or(lanes * 100)};
      if (!has(mode, "no switchport")) continue;
      const std::string ipv4 = value_of(mode, "ip address");
      const std::string ipv6 = value_of(mode, "ipv6 address");
      if (!ipv4.empty() && (routes_over_ipv6 || has({}, "ip routing"))) port.addresses.insert(ipv4);
      if (!ipv6.empty() && routes_ipv6) port.addresses.insert(ipv6);
      port.has_link_local = routes_ipv6 && routes_over_ipv6 && has(mode, "ipv6 enable");
    }
  }
  return all;
}

MockSwitch::Routing MockEos::routing() const {
  Routing own;
  for (const auto& [mode, statements] : running_) {
    if (mode.size() != 1 || !mode[0].starts_with("router bgp ")) continue;
    own.asn = split_words(mode[0]).back();
    const auto is_active = [&, &router = mode[0]](std::string_view name, const char* family) {
      return has({router, fmt::format("address-family {}", family)}, fmt::format("neighbor {} activate", name));
    };
    for (const auto& statement : statements) {
      const auto words = split_words(statement);
      if (words.size() == 4 && words[2] == "remote-as" && (!contains(words[1], ":") || is_active(words[1], "ipv6")))
        own.peers[std::string(words[1])] = words[3];
      if (words[1] == "interface" && (is_active(words[4], "ipv4") || is_active(words[4], "ipv6")))
        own.peers[std::string(words[2])] = words[6];
    }
  }
  return own;
}

std::string MockEos::running_text() const {
  Config shown = running_;
  const auto active = ports();
  for (const auto& [name, port] : active) shown[{"interface " + name}];
  shown[{"interface Management1"}] = {"ip address 127.0.0.1/24"};
  std::string text = "! Command: show running-config\n";
  for (const auto& [mode, statements] : shown) {
    const bool is_hidden =
        !mode.empty() && mode[0].starts_with("interface Ethernet") && !active.contains(mode[0].substr(10));
    if (is_hidden || (mode.size() == 2 && statements.empty())) continue;
    const std::string indent(3 * mode.size(), ' ');
    if (!mode.empty()) text += fmt::format("{0}!\n{0}{1}\n", indent.substr(3), mode.back());
    for (const auto& statement : statements)
      text +=
          fmt::format("{}{}\n", indent, replace_all(statement, "neighbor interface Ethernet", "neighbor interface Et"));
  }
  return text + "end\n";
}

bool MockEos::configure(Cli& cli, const std::string& command) const {
  Config& config = *cli.config;
  const bool is_removal = command.starts_with("no ") || command.starts_with("default ");
  const std::string statement = is_removal ? command.substr(command.find(' ') + 1) : command;
  if (refused_.contains(command)) return false;
  if (command == "exit") {
    if (cli.mode.empty()) return false;
    cli.mode.pop_back();
    return true;
  }
  if (opens_a_mode(cli.mode, statement)) {
    if (is_removal)
      std::erase_if(config, [&](const auto& each) { return !each.first.empty() && each.first[0] == statement; });
    if (!is_removal) cli.mode.push_back(statement);
    config[cli.mode];
    return true;
  }
  for (const EosRule& rule : eos_grammar()) {
    std::smatch match;
    if (!std::regex_match(cli.mode.empty() ? "" : cli.mode.back(), rule.mode) ||
        !std::regex_match(statement, match, is_removal ? rule.removal : rule.statement))
      continue;
    erase_statements(config[cli.mode], match[1]);
    if (is_removal && statement.starts_with("neighbor ")) erase_below(cli.mode, match[1], config);
    if (command == "no switchport" || (!is_removal && command != "switchport")) config[cli.mode].insert(command);
    return true;
  }
  return false;
}

void MockEos::change_by_hand(const std::string& change) {
  const auto held = lock();
  Cli cli{true, &running_};
  for (const auto line : split_lines(change)) {
    const std::string command(trim(line));
    cli.mode.resize(std::min(cli.mode.size(), line.find_first_not_of(' ') / 3));
    if (!configure(cli, command)) throw std::runtime_error("EOS refuses: " + command);
  }
  saved_ = running_text();
}

void MockEos::leave_pending(const std::string& session) {
  const auto held = lock();
  (sessions_[session] = running_)[{}].insert("hostname pending");
}

void MockEos::commit_with_timer(const std::string& session) {
  const auto held = lock();
  Cli cli;
  run_session_command(cli, fmt::format("configure session {} commit timer 00:10:00", session));
}

void MockEos::refuse(const std::string& command) {
  const auto held = lock();
  refused_.insert(command);
}

void MockEos::start_zero_touch() {
  const auto held = lock();
  is_in_zero_touch_ = true;
}

std::size_t MockEos::pending_sessions() {
  const auto held = lock();
  return sessions_.size();
}

void MockEos::revert() {
  running_ = before_timer_;
  timed_session_.clear();
}

bool MockEos::run_session_command(Cli& cli, const std::string& command) {
  static const std::regex form(R"(configure session ([\w-]+)( abort| commit| commit timer (\d\d):(\d\d):(\d\d))?)");
  std::smatch match;
  if (!std::regex_match(command, match, form)) return false;
  const std::string session = match[1];
  if (!match[2].matched) {
    cli.config = &sessions_.try_emplace(session, running_).first->second;
    return true;
  }
  if (session == timed_session_) {
    if (match[2] == " abort") revert();
    stop_timer();
    timed_session_.clear();
    return true;
  }
  if (match[2] == " abort") return sessions_.erase(session) > 0;
  if (!timed_session_.empty() || !sessions_.contains(session)) return false;
  before_timer_ = std::exchange(running_, sessions_.extract(session).mapped());
  if (!match[3].matched) return true;
  timed_session_ = session;
  start_timer(std::chrono::seconds((std::stoi(match[3]) * 60 + std::stoi(match[4])) * 60 + std::stoi(match[5])));
  return true;
}

nlohmann::json MockEos::interfaces() {
  const auto address_list = [](const std::string& address) {
    const auto parts = split(address, '/');
    return nlohmann::json::array({{{"primaryIp", {{"address", parts.front()}, {"maskLen", parts.back()}}}}});
  };
  nlohmann::json all = {
      {"Management1", {{"interfaceStatus", "connected"}, {"interfaceAddress", address_list("127.0.0.1/24")}}}};
  for (const auto& [name, port] : ports()) {
    const Mode mode = {"interface " + name};
    const bool is_routed = has(mode, "no switchport");
    const std::uint64_t count = next_count();
    all[name] = {{"interfaceStatus", is_linked(name)   ? "connected"
                                     : port.is_enabled ? "notconnect"
                                                       : "disabled"},
                 {"bandwidth", port.gigabits * 1'000'000'000},
                 {"mtu", is_routed ? parse_number<int>(value_of(mode, "mtu")).value_or(1500) : 9214},
                 {"interfaceCounters",
                  {{"totalInErrors", 0},
                   {"inDiscards", 0},
                   {"outDiscards", 0},
                   {"linkStatusChanges", 1},
                   {"outOctets", count}}}};
    if (!is_routed) continue;
    if (const std::string ipv4 = value_of(mode, "ip address"); !ipv4.empty())
      all[name]["interfaceAddress"] = address_list(ipv4);
    if (const std::string ipv6 = value_of(mode, "ipv6 address"); !ipv6.empty())
      all[name]["interfaceAddressIp6"]["globalUnicastIp6s"] = {
          {{"address", ipv6.substr(0, ipv6.find('/'))}, {"subnet", ipv6}}};
  }
  return {{"interfaces", all}};
}

// The figures that starctl needs are only in the later revisions of two commands.
nlohmann::json MockEos::show_of_links(const std::string& command, int revision) const {
  auto shown = nlohmann::json::object();
  for (const auto& [name, far] : cables_) {
    if (!is_linked(name)) continue;
    if (command == "show lldp neighbors detail")
      shown["lldpNeighbors"][name]["lldpNeighborInfo"] = {
          {{"systemName", far.advertised_name()},
           {"neighborInterfaceInfo", {{"interfaceId", "\"" + far.port + "\""}}}}};
    if (command == "show interfaces phy detail" && revision == 2)
      shown["interfacePhyStatuses"][name]["phyStatuses"] = {
          {{"preFecBer", {{"value", 1e-9}}},
           {"fec", {{"encoding", "reedSolomon"}, {"uncorrectedCodewords", {{"value", 0}}}}}}};
    if (command == "show priority-flow-control counters" && revision == 3)
      shown["interfaceCounters"][name]["rxFrames"] = 0;
  }
  if (command == "show lldp neighbors detail" && shown.empty()) shown["lldpNeighbors"] = nlohmann::json::object();
  return shown;
}

nlohmann::json MockEos::show(const std::string& command, int revision) {
  if (command == "show interfaces") return interfaces();
  if (command == "show zerotouch") return {{"mode", is_in_zero_touch_ ? "active" : "disabled"}};
  if (command == "show version")
    return {{"modelName", "DCS-7060X6-64PE"}, {"serialNumber", "STAND-IN-" + name()}, {"version", "4.32.2F"}};
  if (command == "show system environment cooling")
    return nlohmann::json::parse(
        R"({"fanTraySlots":[{"label":"1","status":"ok","fans":[{"label":"1/1","status":"ok"}]}]})");
  if (command == "show system environment power") return {{"powerSupplies", {{"1", {{"state", "ok"}}}}}};
  nlohmann::json shown;
  if (command == "show configuration sessions detail") {
    shown["sessions"] = nlohmann::json::object();
    for (const auto& [session, config] : sessions_) shown["sessions"][session]["state"] = "pending";
    if (!timed_session_.empty()) shown["sessions"][timed_session_]["state"] = "pendingCommitTimer";
    return shown;
  }
  if (!command.ends_with(" bgp summary vrf all")) return show_of_links(command, revision);
  shown["vrfs"] = nlohmann::json::object();
  for (const auto& [peer, is_up] : sessions()) {
    const bool is_unnumbered = peer.starts_with("Ethernet");
    // An unnumbered peer is listed only once it has been discovered.
    if (contains(command, "ipv6") != contains(peer, ":") || (is_unnumbered && !is_up)) continue;
    shown["vrfs"]["default"]["peers"][is_unnumbered ? "fe80::1%Et" + peer.substr(8) : peer]["peerState"] =
        is_up ? "Established" : "Active";
  }
  return shown;
}

// Returns null if the command fails.
nlohmann::json MockEos::run(Cli& cli, const std::string& command, int revision, bool as_text) {
  const auto done_if = [](bool is_done) { return is_done ? nlohmann::json::object() : nlohmann::json(); };
  if (command == "enable") return done_if(cli.is_enabled = true);
  if (command == "end") return done_if(std::exchange(cli.config, nullptr) != nullptr);
  if (cli.config != nullptr) return done_if(configure(cli, command));
  if (command.starts_with("show ") && !command.starts_with("show running-config"))
    return as_text ? nlohmann::json() : show(command, revision);
  if (!cli.is_enabled) return {};
  if (command == "write memory") return done_if(!is_in_zero_touch_ && !(saved_ = running_text()).empty());
  if (!command.starts_with("show ")) return done_if(run_session_command(cli, command));
  if (!as_text) return {};
  if (!command.ends_with("all section load-sharing")) return {{"output", running_text()}};
  const std::string seed = value_of({}, "ip load-sharing trident");
  return {{"output", fmt::format("ip load-sharing trident {}\n", seed.empty() ? "0" : seed)}};
}

lab::HttpsAnswer MockEos::answer(const std::string& /*method*/, const std::string& /*path*/, const std::string& body) {
  const auto parameters = nlohmann::json::parse(body).at("params");
  auto results = nlohmann::json::array();
  Cli cli;
  for (const auto& entry : parameters.at("cmds")) {
    const std::string command = entry.is_string() ? entry : entry.at("cmd");
    results.push_back(
        run(cli, command, entry.is_string() ? 1 : entry.value("revision", 1), parameters.at("format") == "text"));
    if (!results.back().is_null()) continue;
    results.back() = {{"errors", {"Invalid input"}}};
    const std::string message = fmt::format("CLI command '{}' failed: invalid command", command);
    return {200, nlohmann::json{{"error", {{"code", 1002}, {"message", message}, {"data", results}}}}.dump()};
  }
  return {200, nlohmann::json{{"result", results}}.dump()};
}

}  // namespace starctl

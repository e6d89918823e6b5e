#include <netdb.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>
#include <map>

#include "core/escape.h"
#include "core/ip_address.h"
#include "core/os/child_process.h"
#include "core/os/files.h"
#include "core/text.h"
#include "core/units.h"
#include "devices/ssh/config.h"

namespace starctl::ssh {
namespace {

using Line = Config::Line;

// Hosts are resolved one after another. So after a name server has timed out, it is not asked again for a minute.
bool is_in_dns(const std::string& full_name) {
  static thread_local Clock::time_point silent_until;
  const auto start = Clock::now();
  if (start < silent_until) return false;
  addrinfo* found = nullptr;
  const int error = getaddrinfo((full_name + ".").c_str(), nullptr, nullptr, &found);
  if (error == 0) freeaddrinfo(found);
  if (error == EAI_AGAIN && Clock::now() - start > std::chrono::seconds(1))
    silent_until = Clock::now() + std::chrono::minutes(1);
  return error == 0;
}

// Walks the files for one destination. The first value of a keyword wins.
class Resolver {
 public:
  Resolver(std::string alias, Overrides overrides)
      : alias_(std::move(alias)), overrides_(std::move(overrides)), matched_name_(alias_) {}

  Result<Settings> resolve(const std::vector<std::vector<Line>>& files) {
    for (const auto& file : files) walk(file);
    if (const bool canonicalizes = is_on("canonicalizehostname", false); canonicalizes || wants_final_pass_) {
      final_pass_ = true;
      matched_name_ = overrides_.host_name = canonicalizes ? canonical_name() : host_name();
      for (const auto& file : files) walk(file);
    }
    Settings settings = finish();
    if (error_) return *error_;
    return settings;
  }

 private:
  void walk(const std::vector<Line>& lines) {
    bool active = true;
    for (const Line& line : lines) {
      if (line.keyword == "host") {
        active = matches_patterns(matched_name_, {line.arguments.begin(), line.arguments.end()});
      } else if (line.keyword == "match") {
        active = matches(line);
      } else if (!active) {
        continue;
      } else if (line.keyword == "include") {
        for (const auto& file : line.included) walk(file);
      } else if (line.keyword == "identityfile") {
        if (std::ranges::find(identities_, &line) == identities_.end()) identities_.push_back(&line);
      } else {
        // Only the first of ProxyJump and ProxyCommand applies.
        values_.try_emplace(line.keyword == "proxyjump" ? "proxycommand" : line.keyword, &line);
      }
    }
  }

  bool matches(const Line& line) {
    bool all_match = true;
    for (auto word = line.arguments.begin(); word != line.arguments.end(); ++word) {
      const bool negated = word->starts_with('!');
      const std::string criterion = lowercase(word->substr(negated ? 1 : 0));
      bool is_match = true;
      if (criterion == "final" || criterion == "canonical") {
        wants_final_pass_ = wants_final_pass_ || criterion == "final";
        is_match = final_pass_;
      } else if (criterion != "all") {
        if (++word == line.arguments.end()) return refuse(line, fmt::format("Match {} has no value", criterion));
        is_match = all_match && criterion_matches(line, criterion, *word);
      }
      all_match = all_match && is_match != negated;
    }
    return all_match;
  }

  bool criterion_matches(const Line& line, const std::string& criterion, const std::string& value) {
    if (criterion == "host") return matches_patterns(lowercase(host_name()), split(lowercase(value), ','));
    if (criterion == "originalhost") return matches_patterns(lowercase(alias_), split(lowercase(value), ','));
    if (criterion == "user") return matches_patterns(user(), split(value, ','));
    if (criterion == "localuser") return matches_patterns(local_user().name, split(value, ','));
    if (criterion != "exec") return refuse(line, fmt::format("starctl does not know 'Match {}'", criterion));
    const std::string command = expand(line, value, true);
    if (error_) return false;
    // The command's output is discarded, and it has 10 seconds.
    auto child =
        spawn_child({"timeout", "10", "sh", "-c", fmt::format("exec </dev/null >/dev/null 2>&1; {}", command)});
    int status = 1;
    return child && waitpid(child->pid, &status, 0) > 0 && status == 0;
  }

  bool refuse(const Line& line, std::string_view cause) {
    if (!error_)
      error_ = Error{fmt::format("{}: {}", line.place, cause), "Correct the SSH configuration, or use --via ssh."};
    return false;
  }

  const Line* find(const std::string& keyword) const {
    return values_.contains(keyword) ? values_.at(keyword) : nullptr;
  }
  std::string value(const std::string& keyword, std::string_view otherwise = {}) const {
    return find(keyword) != nullptr ? find(keyword)->arguments.front() : std::string(otherwise);
  }
  bool is_on(const std::string& keyword, bool otherwise) const {
    const std::string given = lowercase(value(keyword));
    return given.empty() ? otherwise : given != "no" && given != "false";
  }

  std::string host_name() const {
    return overrides_.host_name.empty() ? replace_all(value("hostname", "%h"), "%h", alias_) : overrides_.host_name;
  }

  // The name with the first of CanonicalDomains in which it exists. Behind a proxy, that needs the value `always`.
  std::string canonical_name() {
    std::string name = lowercase(host_name());
    const bool is_direct = lowercase(value("proxycommand", "none")) == "none";
    if (parse_ip_address(name) || (!is_direct && lowercase(value("canonicalizehostname")) != "always") ||
        std::ranges::count(name, '.') > parse_number<int>(value("canonicalizemaxdots")).value_or(1))
      return name;
    const Line* domains = find("canonicaldomains");
    for (const auto& domain : domains != nullptr ? domains->arguments : std::vector<std::string>()) {
      if (std::string full = lowercase(fmt::format("{}.{}", name, domain)); domain != "none" && is_in_dns(full))
        return full;
    }
    if (!is_on("canonicalizefallbacklocal", true))
      refuse(*find("canonicalizefallbacklocal"), fmt::format("'{}' is in none of the CanonicalDomains", name));
    return name;
  }

  std::string user() const { return overrides_.user.empty() ? value("user", local_user().name) : overrides_.user; }
  std::string port() const { return overrides_.port.empty() ? value("port", "22") : overrides_.port; }

  std::optional<std::string> token(char letter) const {
    std::array<char, HOST_NAME_MAX + 1> machine{};
    gethostname(machine.data(), HOST_NAME_MAX);
    const std::map<char, std::string> tokens = {{'%', "%"},
                                                {'d', local_user().home},
                                                {'h', host_name()},
                                                {'i', fmt::to_string(getuid())},
                                                {'k', value("hostkeyalias", alias_)},
                                                {'l', machine.data()},
                                                {'L', std::string(split(machine.data(), '.').front())},
                                                {'n', alias_},
                                                {'p', port()},
                                                {'r', user()},
                                                {'u', local_user().name}};
    return tokens.contains(letter) ? std::optional(tokens.at(letter)) : std::nullopt;
  }

  std::string expand(const Line& line, std::string_view text, bool for_shell) {
    std::string out;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (!for_shell && text.substr(i).starts_with("${") && contains(text.substr(i), "}")) {
        const auto name = text.substr(i + 2, text.find('}', i) - i - 2);
        out += environment_value(std::string(name).c_str());
        i += name.size() + 2;
      } else if (text[i] != '%' || i + 1 == text.size()) {
        out += text[i];
      } else if (const auto filled = token(text[++i]); !filled) {
        refuse(line, fmt::format("starctl does not know the token %{}", text[i]));
      } else if (for_shell && contains("hknr", text.substr(i, 1)) &&
                 (!is_shell_safe(*filled) || filled->starts_with('-'))) {
        // Quoting cannot help: the token may stand inside the user's own quotes.
        refuse(line, fmt::format("'{}' is not safe to put into this shell command", *filled));
      } else {
        out += *filled;
      }
    }
    return out;
  }

  std::string path_in(const Line& line, std::string_view text) {
    return text.starts_with("~/") ? local_user().home + expand(line, text.substr(1), false) : expand(line, text, false);
  }

  std::vector<std::string> paths(const std::string& keyword, std::vector<std::string> otherwise) {
    const Line* line = find(keyword);
    if (line == nullptr) return otherwise;
    std::vector<std::string> all;
    for (const auto& argument : line->arguments) {
      if (argument != "none") all.push_back(path_in(*line, argument));
    }
    return all;
  }

  void add_identities(Settings& settings) {
    for (const Line* line : identities_) {
      if (line->arguments.front() != "none") settings.identity_files.push_back(path_in(*line, line->arguments.front()));
    }
    settings.identity_files_are_defaults = identities_.empty();
    if (identities_.empty()) {
      for (const char* name : {"id_ed25519", "id_ecdsa", "id_rsa"})
        settings.identity_files.push_back(fmt::format("{}/.ssh/{}", local_user().home, name));
    }
    settings.identities_only = is_on("identitiesonly", false);
    const std::string agent = value("identityagent", "SSH_AUTH_SOCK");
    if (agent == "SSH_AUTH_SOCK" || (agent.starts_with('$') && !agent.starts_with("${"))) {
      settings.agent_socket = environment_value(agent.substr(agent.starts_with('$') ? 1 : 0).c_str());
    } else if (agent != "none") {
      settings.agent_socket = path_in(*find("identityagent"), agent);
    }
  }

  Settings finish() {
    Settings settings{.alias = alias_, .host_name = lowercase(host_name()), .user = user()};
    settings.port = parse_number<std::uint16_t>(port()).value_or(0);
    if (settings.port == 0)
      refuse(find("port") != nullptr ? *find("port") : Line{.place = alias_},
             fmt::format("'{}' is not a port", port()));
    add_identities(settings);
    const std::string own = local_user().home + "/.ssh/known_hosts";
    settings.user_known_hosts = paths("userknownhostsfile", {own, own + "2"});
    settings.global_known_hosts =
        paths("globalknownhostsfile", {"/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"});
    settings.revoked_host_keys = paths("revokedhostkeys", {});
    settings.has_known_hosts_command = lowercase(value("knownhostscommand", "none")) != "none";
    settings.host_key_alias = lowercase(value("hostkeyalias"));
    const std::string strictness = lowercase(value("stricthostkeychecking"));
    settings.accepts_new_host_keys =
        strictness == "accept-new" || strictness == "no" || strictness == "off" || strictness == "false";
    settings.hash_known_hosts = is_on("hashknownhosts", false);
    settings.batch_mode = is_on("batchmode", false);
    settings.uses_keys = is_on("pubkeyauthentication", true);
    settings.uses_password = is_on("passwordauthentication", true);
    if (value("addressfamily").starts_with("inet"))
      settings.address_family = value("addressfamily") == "inet" ? AF_INET : AF_INET6;
    settings.connect_timeout_seconds = parse_number<int>(value("connecttimeout")).value_or(0);
    if (const Line* proxy = find("proxycommand"); proxy != nullptr && lowercase(proxy->arguments.front()) != "none") {
      if (proxy->keyword == "proxyjump") settings.proxy_jump = expand(*proxy, proxy->arguments.front(), false);
      if (proxy->keyword == "proxycommand") settings.proxy_command = expand(*proxy, proxy->raw, true);
    }
    settings.key_exchanges = value("kexalgorithms");
    settings.ciphers = value("ciphers");
    settings.macs = value("macs");
    settings.host_key_algorithms = value("hostkeyalgorithms");
    return settings;
  }

  std::string alias_;
  Overrides overrides_;
  std::string matched_name_;
  std::map<std::string, const Line*> values_;
  std::vector<const Line*> identities_;
  bool wants_final_pass_ = false;
  bool final_pass_ = false;
  std::optional<Error> error_;
};

}  // namespace

Result<Settings> Config::resolve(const std::string& alias, const Overrides& overrides) const {
  return Resolver(alias, overrides).resolve(files_);
}

bool matches_patterns(std::string_view name, const std::vector<std::string_view>& patterns) {
  bool matched = false;
  for (const auto pattern : patterns) {
    if (pattern.starts_with('!') && matches_wildcard(name, pattern.substr(1))) return false;
    matched = matched || matches_wildcard(name, pattern);
  }
  return matched;
}

}  // namespace starctl::ssh

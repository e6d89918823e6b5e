#include "tests/support/report.h"

#include <nlohmann/json.hpp>

#include <ostream>

#include "core/host_set.h"
#include "core/text.h"

namespace starctl {
namespace {

using Json = nlohmann::json;

std::string text_of(const Json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

// Tests ask one report thousands of questions, so the last one stays parsed.
const Json& parsed(const std::string& text) {
  thread_local std::string last_text = "null";
  thread_local Json last;
  if (text != last_text) {
    last = Json::parse(text);
    last_text = text;
  }
  return last;
}

}  // namespace

Report::Report(Ran ran) : ran_(std::move(ran)) {
  if (!Json::accept(ran_.out))
    throw std::runtime_error(
        fmt::format("stdout is not one JSON document (status {}):\n{}{}", ran_.status, ran_.out, ran_.err));
}

std::string Report::at(const std::string& pointer) const {
  const Json& json = parsed(ran_.out);
  return json.contains(Json::json_pointer(pointer)) ? text_of(json[Json::json_pointer(pointer)]) : "(absent)";
}

std::size_t Report::size(const std::string& pointer) const {
  return parsed(ran_.out).at(Json::json_pointer(pointer)).size();
}

std::vector<Finding> Report::findings(const std::string& check_pattern, std::optional<Status> status) const {
  std::vector<Finding> found;
  const Json& json = parsed(ran_.out);
  for (const Json& each : json.at("findings")) {
    const auto member = [&](const char* name) { return text_of(each.at(name)); };
    Finding finding{member("check"),    parse_enum<Status>(member("status")).value(),
                    member("device"),   member("component"),
                    member("expected"), member("observed"),
                    member("remedy")};
    if (matches_wildcard(finding.check, check_pattern) && finding.status == status.value_or(finding.status))
      found.push_back(finding);
  }
  return found;
}

std::string Report::devices(const std::string& check_pattern, Status status) const {
  std::vector<std::string> names;
  for (const Finding& finding : findings(check_pattern, status)) names.push_back(finding.device);
  return fold_host_set(names);
}

std::vector<std::string> Report::culprits() const {
  std::vector<std::string> all;
  const Json& json = parsed(ran_.out);
  for (const Json& each : json.at("verdict").at("culprits")) {
    const auto member = [&](const char* name) { return text_of(each.at(name)); };
    all.push_back(fmt::format("{} {}", member("kind"), member("device")));
    if (member("kind") == "link")
      all.back() += fmt::format(":{} {}:{}", member("port"), member("peer_device"), member("peer_port"));
  }
  return all;
}

std::string Report::group_of(const std::string& host) const {
  const Json& groups = parsed(ran_.out).at("groups");
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const Json& hosts = groups[i].at("hosts");
    if (std::find(hosts.begin(), hosts.end(), host) != hosts.end()) return fmt::format("/groups/{}", i);
  }
  return "/none";
}

std::ostream& operator<<(std::ostream& out, const Finding& finding) {
  return out << name_of(finding.status) << ' ' << finding.check << ' ' << finding.device << ' ' << finding.component
             << ": " << finding.observed;
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  if (report.at("/findings") == "(absent)") return out << report.ran().out.substr(0, 3000) << report.ran().err;
  out << report.at("/verdict") << '\n';
  for (const Finding& finding : report.findings("*")) {
    if (finding.status >= Status::error) out << finding << '\n';
  }
  return out;
}

}  // namespace starctl

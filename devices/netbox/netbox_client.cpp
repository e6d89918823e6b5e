#include "devices/netbox/netbox_client.h"

#include <algorithm>
#include <set>

#include "core/escape.h"
#include "core/text.h"

namespace starctl {
namespace {

// The path and query of a URL.
std::string after_origin(const std::string& url) {
  return url.substr(std::min(url.find('/', url.find("://") + 3), url.size()));
}

// Behind a proxy, the `next` link of a page names another host. Only the link's query is used, so the token is never
// sent elsewhere.
Outcome fetch_list(HttpsClient& client, const std::string& path, std::string query, bool is_needed, NetboxPages& into) {
  std::set<std::string> asked;
  while (asked.insert(query).second) {
    const auto reply = client.get(fmt::format("{}?{}", path, query));
    if (!reply) return reply.error();
    const bool is_refused = reply->status == 401 || reply->status == 403;
    if (!is_needed && asked.size() == 1 && (is_refused || reply->status == 404)) return Done{};
    if (reply->status != 200)
      return Error{
          fmt::format("NetBox answered {} with HTTP {}: {}", path, reply->status, trim(reply->body.substr(0, 120))),
          is_refused ? "Give a token with --token-file, or in NETBOX_TOKEN." : "Check the URL and the filters."};
    const auto next = into.add(reply->body);
    if (!next) return Error{fmt::format("{}: {}", path, next.error().message)};
    if (next->empty()) return Done{};
    query = next->substr(next->find('?') + 1);
  }
  return Error{fmt::format("{}: its page links form a loop", path)};
}

struct NetboxQueries {
  std::string cables = "limit=1000";
  std::string interfaces = cables;
  std::string devices = cables;  // all that may be at a cable's far end, for their roles
  std::string chosen_devices{};
  bool selects_cables = false;  // a filter applies to the cables, but not to the interfaces
};

// Each of NetBox's lists has its own filters. It ignores a name that it does not know, and refuses a value that it does
// not know. `status`, `type` and `tag` exist in several lists, and mean something else in each.
NetboxQueries queries_for(const std::vector<std::string>& filters) {
  NetboxQueries queries;
  for (const std::string& filter : filters) {
    std::string key = filter.substr(0, std::min(filter.find('='), filter.find("__")));
    if (key.ends_with("_id")) key.resize(key.size() - 3);
    const std::string value = filter.substr(filter.find('=') + 1);
    const bool is_device_status = key == "status" && !equals_any(value, {"connected", "planned", "decommissioning"});
    if (is_device_status || equals_any(key, {"region", "site_group", "role", "device_role", "platform", "manufacturer",
                                             "device_type", "model", "name", "cluster"})) {
      queries.chosen_devices += "&" + (key == "device_role" ? filter.substr(filter.find("role")) : filter);
      continue;
    }
    queries.cables += "&" + filter;
    const bool is_a_place = equals_any(key, {"site", "location", "rack", "device"});
    if (is_a_place) queries.interfaces += "&" + filter;
    if (key == "site") queries.devices += "&" + filter;
    queries.selects_cables = queries.selects_cables || (!is_a_place && !equals_any(key, {"limit", "format"}));
  }
  return queries;
}

}  // namespace

Outcome fetch_netbox(const std::string& url, const NetboxAccess& access, NetboxPages& into) {
  const std::string bare = url.substr(0, url.find('?'));
  const std::string origin = bare.substr(0, bare.size() - after_origin(bare).size());
  if (contains(origin, "@"))
    return Error{"the URL must not contain a user or password", "Give a token with --token-file, or in NETBOX_TOKEN."};
  std::string prefix = after_origin(bare) + "/";
  prefix = prefix.substr(0, prefix.find("/api/"));
  prefix = prefix.substr(0, prefix.find_last_not_of('/') + 1) + "/api/dcim/";
  std::vector<std::string> filters;
  for (const auto filter : split(std::string_view(url).substr(std::min(bare.size() + 1, url.size())), '&')) {
    if (!filter.empty()) filters.emplace_back(filter);
  }
  for (const auto& filter : access.filters)
    filters.push_back(replace_all(replace_all(percent_encode(filter), "&", "%26"), "#", "%23"));
  const NetboxQueries queries = queries_for(filters);

  HttpsOptions options{
      .origin = origin, .ca_file = access.ca_file, .timeout = access.timeout, .key = "", .is_outside_cluster = true};
  if (access.token)
    options.authorization =
        fmt::format("{}{}", access.token->starts_with("nbt_") ? "Bearer " : "Token ", trim(*access.token));
  HttpsClient client(options);
  if (queries.selects_cables) into.keep_only_listed_cables();
  if (!queries.chosen_devices.empty()) {
    NetboxPages chosen;
    const auto listed = fetch_list(client, prefix + "devices/", queries.devices + queries.chosen_devices, true, chosen);
    if (!listed) return listed;
    into.keep_only_cables_of(chosen);
  }
  Outcome fetched = fetch_list(client, prefix + "cables/", queries.cables, true, into);
  if (fetched) fetched = fetch_list(client, prefix + "interfaces/", queries.interfaces + "&cabled=true", false, into);
  return fetched ? fetch_list(client, prefix + "devices/", queries.devices, false, into) : fetched;
}

}  // namespace starctl

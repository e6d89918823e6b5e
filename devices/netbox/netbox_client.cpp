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

}  // namespace

Outcome fetch_netbox(const std::string& url, const NetboxAccess& access, NetboxPages& into) {
  const std::string bare = url.substr(0, url.find('?'));
  const std::string origin = bare.substr(0, bare.size() - after_origin(bare).size());
  if (contains(origin, "@"))
    return Error{"the URL must not contain a user or password", "Give a token with --token-file, or in NETBOX_TOKEN."};
  std::string prefix = after_origin(bare) + "/";
  prefix = replace_all(prefix.substr(0, prefix.find("/api/")) + "/api/dcim/", "//", "/");
  std::string query = "limit=1000" + (bare.size() < url.size() ? "&" + url.substr(bare.size() + 1) : "");
  for (const auto& filter : access.filters)
    query += "&" + replace_all(replace_all(percent_encode(filter), "&", "%26"), "#", "%23");

  HttpsOptions options{
      .origin = origin, .ca_file = access.ca_file, .timeout = access.timeout, .key = "", .is_outside_cluster = true};
  if (access.token)
    options.authorization =
        fmt::format("{}{}", access.token->starts_with("nbt_") ? "Bearer " : "Token ", trim(*access.token));
  HttpsClient client(options);
  Outcome fetched = fetch_list(client, prefix + "cables/", query, true, into);
  if (fetched) fetched = fetch_list(client, prefix + "interfaces/", query + "&cabled=true", false, into);
  return fetched ? fetch_list(client, prefix + "devices/", query, false, into) : fetched;
}

}  // namespace starctl

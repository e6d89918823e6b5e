#include "devices/redfish/bmc_client.h"

#include <algorithm>
#include <deque>
#include <set>
#include <thread>

#include "devices/redfish/redfish.h"
#include "devices/transport/https_client.h"

namespace starctl {
namespace {

constexpr std::size_t kMostResources = 1500;
constexpr int kTimeoutsForAll = 10;  // reading one BMC may take this many times --timeout
constexpr Millis kFirstPause{250};

Result<std::string> origin_of(std::string address) {
  if (address.starts_with("https://")) address.erase(0, 8);
  if (contains(address, "://"))
    return Error{fmt::format("the BMC '{}' is not reached by HTTPS", address), "Give its address, or an https:// URL."};
  address = address.substr(0, address.find('/'));
  const bool is_bare_ipv6 = std::ranges::count(address, ':') > 1 && !address.starts_with('[');
  return is_bare_ipv6 ? fmt::format("https://[{}]", address) : "https://" + address;
}

// Retries a busy BMC until the timeout has passed.
Result<HttpsReply> get_with_retries(HttpsClient& client, const std::string& path, Millis timeout,
                                    const std::atomic<bool>& stop) {
  const auto deadline = Clock::now() + timeout;
  for (Millis pause = kFirstPause;; pause *= 2) {
    auto reply = client.get(path);
    if (!reply || (reply->status != 503 && reply->status != 429)) return reply;
    const auto again = Clock::now() + reply->retry_after.value_or(pause);
    if (again >= deadline || stop)
      return Error{fmt::format("the BMC stays busy (HTTP {}) at {}", reply->status, path),
                   "Run again, or restart the BMC.", ErrorKind::timed_out};
    while (!stop && Clock::now() < again) std::this_thread::sleep_for(Millis(20));
  }
}

std::optional<Error> walk_redfish(const HttpsOptions& options, const std::atomic<bool>& stop,
                                  std::vector<CapturedFile>& resources) {
  HttpsClient client(options, stop);
  std::deque<std::string> waiting;
  std::set<std::string> seen;
  const auto is_own = [&](const std::string& link) {
    return link.starts_with('/') || link.starts_with(options.origin + "/");
  };
  const auto want = [&](const std::string& link) {
    const std::string path = link.substr(link.starts_with(options.origin + "/") ? options.origin.size() : 0);
    if (!is_own(link) || !seen.insert(path).second) return false;
    waiting.push_back(path);
    return true;
  };

  const auto deadline = Clock::now() + kTimeoutsForAll * options.timeout;
  for (want(kRedfishRoot); !waiting.empty(); waiting.pop_front()) {
    if (resources.size() >= kMostResources || Clock::now() > deadline)
      return Error{"the BMC has more data than starctl can read within its limits",
                   "Clear its logs, or raise --timeout."};
    const std::string path = waiting.front();
    auto reply = get_with_retries(client, path, options.timeout, stop);
    if (!reply) return reply.error();
    if (reply->status == 401)
      return Error{fmt::format("the BMC refused the login of '{}' (HTTP 401)", options.user),
                   "Check the BMC's user and password.", ErrorKind::login_refused};
    if (reply->status == 200) {
      for (const auto& link : redfish_links(reply->body)) {
        if (!want(link) && !is_own(link))
          resources.push_back({path, "", "it links to another server, which is not followed"});
      }
      resources.push_back({path, std::move(reply->body)});
    } else if (reply->status / 100 != 3 || !want(reply->location)) {
      resources.push_back({path, "", fmt::format("HTTP {}", reply->status)});
    }
  }
  return std::nullopt;
}

}  // namespace

BmcCapture read_bmc(const Device& host, const BmcAccess& access, Millis timeout, const std::atomic<bool>& stop) {
  BmcCapture capture{host.name};
  const std::string& user = host.bmc_user.empty() ? access.user : host.bmc_user;
  const auto origin = origin_of(host.bmc);
  if (!origin) {
    capture.error = origin.error();
  } else if (user.empty() || !access.password) {
    capture.error = Error{"no login was given for the BMC",
                          "Give --bmc-user, and --ask-bmc-password or --bmc-password-file.", ErrorKind::not_installed};
  } else {
    const HttpsOptions options{.origin = *origin,
                               .user = user,
                               .password = *access.password,
                               .tls = host.bmc_tls,
                               .ca_file = host.bmc_ca,
                               .proxy = access.proxy,
                               .timeout = timeout};
    capture.error = walk_redfish(options, stop, capture.resources);
  }
  return capture;
}

}  // namespace starctl

#include "devices/transport/https_client.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <array>
#include <mutex>
#include <thread>

#include "core/text.h"
#include "devices/parsing/value_text.h"
#include "devices/transport/log.h"

namespace starctl {
namespace {

constexpr std::size_t kMaxBodyBytes = std::size_t{32} << 20U;

std::size_t keep_body(char* bytes, std::size_t /*one*/, std::size_t count, void* into) {
  auto& body = *static_cast<std::string*>(into);
  body.append(bytes, count);
  return body.size() > kMaxBodyBytes ? 0 : count;
}

int is_stopped(void* stop, curl_off_t /*down_total*/, curl_off_t /*down*/, curl_off_t /*up_total*/, curl_off_t /*up*/) {
  return *static_cast<const std::atomic<bool>*>(stop) ? 1 : 0;
}

Error failure_of(CURLcode code, std::string_view detail, const HttpsOptions& options) {
  const std::string said = fmt::format("{}: {}", options.origin, detail.empty() ? curl_easy_strerror(code) : detail);
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
      return {fmt::format("{} did not answer within {}", options.origin, to_string(options.timeout)),
              options.key == "bmc" ? "Restart the BMC, or raise --timeout." : "Raise --timeout.", ErrorKind::timed_out};
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return {
          said,
          options.key.empty()
              ? "Name the certificate's issuer with --ca."
              : fmt::format("Name the certificate's issuer with `{}_ca` in the inventory, or say `{}_tls: insecure`.",
                            options.key, options.key),
          ErrorKind::host_key};
    case CURLE_WRITE_ERROR:
      return {fmt::format("{} sent more than {}", options.origin, to_string(Bytes{kMaxBodyBytes})),
              options.key == "bmc" ? "Clear the BMC's log." : "", ErrorKind::too_much_output};
    case CURLE_ABORTED_BY_CALLBACK:
      return {"the run was interrupted", "Run again.", ErrorKind::cancelled};
    default:
      return {said, "Check the address, and that the controller can reach it.", ErrorKind::unreachable};
  }
}

bool pass_on(const Fd& from, const Fd& to) {
  std::array<char, 16384> buffer{};
  const ssize_t size = read(from.get(), buffer.data(), buffer.size());
  return size > 0 && send(to.get(), buffer.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL) == size;
}

void relay_between(const Fd& one, const Fd& other) {
  fcntl(one.get(), F_SETFL, 0);
  fcntl(other.get(), F_SETFL, 0);
  std::array<pollfd, 2> watched = {{{one.get(), POLLIN, 0}, {other.get(), POLLIN, 0}}};
  while (poll(watched.data(), watched.size(), -1) > 0 || errno == EINTR) {
    if ((watched[0].revents != 0 && !pass_on(one, other)) || (watched[1].revents != 0 && !pass_on(other, one))) return;
  }
}

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

// libcurl 7.88 calls connect() even on a socket that it was told is connected. That succeeds once on a TCP socket that
// connected without blocking, but fails on a tunnel's Unix socket. So this relays a Unix socket through such a TCP
// socket until either side closes.
Result<Fd> as_tcp_socket(Fd socket) {
  int domain = 0;
  socklen_t size = sizeof domain;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_DOMAIN, &domain, &size) != 0 || domain != AF_UNIX) return socket;
  const Fd listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  Fd near(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  sockaddr_in own{};
  size = sizeof address;
  if (bind(listener.get(), generic(address), size) != 0 || listen(listener.get(), 1) != 0 ||
      getsockname(listener.get(), generic(address), &size) != 0 ||
      (connect(near.get(), generic(address), size) != 0 && errno != EINPROGRESS) ||
      getsockname(near.get(), generic(own), &size) != 0)
    return Error{"cannot relay the tunnel over loopback: " + errno_text(errno)};
  Fd far(accept4(listener.get(), generic(address), &size, SOCK_CLOEXEC));
  if (!far || address.sin_port != own.sin_port || address.sin_addr.s_addr != own.sin_addr.s_addr)
    return Error{"another program connected to the tunnel's relay", "Run again."};
  std::thread([one = std::move(far), other = std::move(socket)] { relay_between(one, other); }).detach();
  return near;
}

}  // namespace

bool is_url(std::string_view text) { return text.starts_with("https://") || text.starts_with("http://"); }

HttpsClient::HttpsClient(HttpsOptions options, const std::atomic<bool>& stop) : options_(std::move(options)) {
  static std::once_flag started;
  std::call_once(started, curl_global_init, CURL_GLOBAL_DEFAULT);
  handle_ = {curl_easy_init(), curl_easy_cleanup};
  curl_slist* headers = curl_slist_append(curl_slist_append(nullptr, "Accept: application/json"),
                                          ("Content-Type: " + options_.content_type).c_str());
  if (!options_.authorization.empty()) curl_slist_append(headers, ("Authorization: " + options_.authorization).c_str());
  headers_ = std::shared_ptr<curl_slist>(headers, curl_slist_free_all);
  const auto set = [this](CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); };
  const bool verify = options_.tls == TlsCheck::verify;
  set(CURLOPT_PROTOCOLS_STR, options_.origin.starts_with("http://") ? "http" : "https");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_HTTPHEADER, headers_.get());
  if (!options_.user.empty()) {
    hide_from_log(options_.password);
    set(CURLOPT_USERNAME, options_.user.c_str());
    set(CURLOPT_PASSWORD, options_.password.c_str());
  }
  set(CURLOPT_SSL_VERIFYPEER, verify ? 1L : 0L);
  set(CURLOPT_SSL_VERIFYHOST, verify ? 2L : 0L);
  if (!options_.ca_file.empty()) set(CURLOPT_CAINFO, options_.ca_file.c_str());
  if (!options_.ca_file.empty() || !options_.ca_pem.empty()) set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  for (const auto& [option, pem] : {std::pair(CURLOPT_CAINFO_BLOB, &options_.ca_pem),
                                    {CURLOPT_SSLCERT_BLOB, &options_.certificate_pem},
                                    {CURLOPT_SSLKEY_BLOB, &options_.key_pem}}) {
    curl_blob blob{pem->data(), pem->size(), CURL_BLOB_COPY};
    if (!pem->empty()) set(option, &blob);
  }
  // Proxies set in the environment lead to the internet. They reach neither the cluster nor this machine.
  if (!options_.is_outside_cluster ||
      contains_any(options_.origin + ":", {"//localhost:", "//127.0.0.1:", "//[::1]:"})) {
    set(CURLOPT_PROXY, options_.proxy.c_str());
    set(CURLOPT_NOPROXY, "");
  }
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(options_.timeout.count()));
  set(CURLOPT_WRITEFUNCTION, keep_body);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, is_stopped);
  set(CURLOPT_XFERINFODATA, &stop);
  if (options_.connect) use_own_sockets();
}

void HttpsClient::use_own_sockets() {
  const curl_opensocket_callback open = [](void* self, curlsocktype /*purpose*/, curl_sockaddr* /*address*/) {
    auto& client = *static_cast<HttpsClient*>(self);
    auto socket = client.options_.connect();
    if (socket) socket = as_tcp_socket(std::move(*socket));
    if (!socket) client.connect_failure_ = socket.error();
    return socket ? socket->release() : CURL_SOCKET_BAD;
  };
  const curl_sockopt_callback connected = [](void* /*self*/, curl_socket_t /*socket*/, curlsocktype /*purpose*/) {
    return CURL_SOCKOPT_ALREADY_CONNECTED;
  };
  // The name may resolve only on a bastion. curl gets a placeholder address, which it never looks up or connects to.
  static curl_slist* const anywhere = curl_slist_append(nullptr, "::127.0.0.1:");
  curl_easy_setopt(handle_.get(), CURLOPT_CONNECT_TO, anywhere);
  curl_easy_setopt(handle_.get(), CURLOPT_OPENSOCKETFUNCTION, open);
  curl_easy_setopt(handle_.get(), CURLOPT_OPENSOCKETDATA, this);
  curl_easy_setopt(handle_.get(), CURLOPT_SOCKOPTFUNCTION, connected);
}

Result<HttpsReply> HttpsClient::request(const char* method, const std::string& path, const std::string* json) {
  const auto start = Clock::now();
  CURL* handle = handle_.get();
  HttpsReply reply;
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
  if (json != nullptr) curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, json->c_str());
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
  curl_easy_setopt(handle, CURLOPT_URL, (options_.origin + replace_all(path, " ", "%20")).c_str());
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = curl_easy_perform(handle);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);
  const std::string took = to_string(std::chrono::ceil<Millis>(Clock::now() - start));
  const std::string url = options_.origin + (options_.is_path_secret ? "" : path);
  if (code != CURLE_OK) {
    Error failure = std::exchange(connect_failure_, std::nullopt).value_or(failure_of(code, detail.data(), options_));
    spdlog::warn("{} {} failed after {}: {}", method, url, took, failure.message);
    return failure;
  }
  curl_off_t seconds = 0;
  char* location = nullptr;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
  curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &location);
  spdlog::debug("{} {}{} returned HTTP {} after {}", method, url, json != nullptr ? " " + *json : "", reply.status,
                took);
  if (seconds > 0) reply.retry_after = std::chrono::seconds(std::min<curl_off_t>(seconds, 86400));
  if (location != nullptr) reply.location = location;
  return reply;
}

}  // namespace starctl

#include "tests/lab/https/https_service.h"

#include <httplib.h>

#include "core/escape.h"
#include "core/text.h"

namespace starctl::lab {
namespace {

constexpr std::chrono::milliseconds kGlance{10};

std::string key_in(const std::string& dir) { return dir + "/bmc-key.pem"; }

}  // namespace

std::string certificate_in(const std::string& dir) { return dir + "/bmc.pem"; }

std::string certificate_script(const std::string& dir, const std::vector<std::string>& addresses) {
  return fmt::format(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj /CN=stand-in -addext "
      "subjectAltName=IP:{} -keyout {} -out {}",
      join(addresses, ",IP:"), shell_quote(key_in(dir)), shell_quote(certificate_in(dir)));
}

HttpsService::HttpsService(Settings settings)
    : settings_(std::move(settings)),
      server_(
          std::make_unique<httplib::SSLServer>(certificate_in(settings_.dir).c_str(), key_in(settings_.dir).c_str())) {
  constexpr std::size_t kConnections = 64;
  server_->new_task_queue = [] { return new httplib::ThreadPool(kConnections); };
  server_->set_tcp_nodelay(true).set_keep_alive_max_count(1000);
  if (settings_.authorization.empty())
    settings_.authorization = httplib::make_basic_authentication_header(settings_.user, settings_.password).second;
  const auto serve = [this](const httplib::Request& request, httplib::Response& response) {
    if (request.get_header_value("Authorization") != settings_.authorization) {
      ++refused_logins_;
      response.status = 401;
      return;
    }
    const HttpsAnswer reply =
        settings_.serve
            ? settings_.serve(request.method, request.target.substr(settings_.root.size()), request.body)
            : settings_.answer(request.get_header_value("Host"),
                               request.method == "GET" ? request.target.substr(settings_.root.size()) : request.body);
    response.status = reply.status;
    if (!reply.stalls) return response.set_content(reply.body, "application/json");
    response.set_chunked_content_provider("application/json", [this](std::size_t /*offset*/, httplib::DataSink& sink) {
      sink.write("{", 1);
      while (!ending_ && sink.is_writable()) std::this_thread::sleep_for(kGlance);
      return false;
    });
  };
  server_->Get(settings_.root + ".*", serve).Post(settings_.root + ".*", serve).Patch(settings_.root + ".*", serve);
  if (settings_.port == 0) {
    settings_.port = server_->bind_to_any_port(settings_.address);
  } else if (!server_->bind_to_port(settings_.address, settings_.port)) {
    settings_.port = -1;
  }
  if (settings_.port < 0) throw std::runtime_error("the stand-in server cannot listen");
  listener_ = std::thread([this] { server_->listen_after_bind(); });
  while (!server_->is_running()) std::this_thread::sleep_for(kGlance);
}

HttpsService::~HttpsService() {
  ending_ = true;
  server_->stop();
  listener_.join();
}

}  // namespace starctl::lab

#include "tests/support/redfish_server.h"

#include <httplib.h>

#include "core/text.h"
#include "tests/support/program.h"

namespace starctl {
namespace {

std::string resource(std::string_view type, std::string_view members) {
  return concat(R"({"@odata.type":"#)", type, ".v1_0_0.", type, "\",", members, '}');
}
std::string link(std::string_view path) { return concat(R"({"@odata.id":"/redfish/v1/)", path, "\"}"); }
std::string collection(std::string_view type, std::string_view members) {
  return resource(type, concat("\"Members\":[", members, ']'));
}

std::string log_page(int number, std::string_view severity, bool last) {
  return resource(
      "LogEntryCollection",
      concat(R"("Members":[{"Id":")", number, R"(","Severity":")", severity, R"(","Message":"entry )", number, "\"}]",
             last ? ""
                  : concat(R"(,"Members@odata.nextLink":"/redfish/v1/Managers/1/LogServices/SEL/Entries?$skip=)",
                           number, '"')));
}

// One chassis of the older schema, and one of the newer.
std::map<std::string, std::string> usual_resources() {
  const std::string healthy = R"("Status":{"Health":"OK","State":"Enabled"})";
  const std::string log = "Managers/1/LogServices/SEL";
  return {
      {"", resource("ServiceRoot", concat("\"Systems\":", link("Systems"), ",\"Chassis\":", link("Chassis"),
                                          ",\"Managers\":", link("Managers")))},
      {"Systems", collection("ComputerSystemCollection", link("Systems/1"))},
      {"Systems/1", resource("ComputerSystem", R"("Id":"1","BiosVersion":"2.1",)" + healthy)},
      {"Chassis", collection("ChassisCollection", link("Chassis/1") + "," + link("Chassis/2"))},
      {"Chassis/1", resource("Chassis", "\"Thermal\":" + link("Chassis/1/Thermal"))},
      {"Chassis/1/Thermal",
       resource("Thermal",
                R"("Fans":[{"Name":"Fan 1","Reading":9000}],"Temperatures":[{"Name":"Inlet","ReadingCelsius":21}])")},
      {"Chassis/2", resource("Chassis", "\"PowerSubsystem\":" + link("Chassis/2/PowerSubsystem"))},
      {"Chassis/2/PowerSubsystem", resource("PowerSubsystem", "\"PowerSupplies\":" + link("Chassis/2/Supplies"))},
      {"Chassis/2/Supplies", collection("PowerSupplyCollection", link("Chassis/2/Supplies/0"))},
      {"Chassis/2/Supplies/0", resource("PowerSupply", R"("Name":"PSU 0",)" + healthy)},
      {"Managers", collection("ManagerCollection", link("Managers/1"))},
      {"Managers/1", resource("Manager", "\"LogServices\":" + link("Managers/1/LogServices"))},
      {"Managers/1/LogServices",
       collection("LogServiceCollection", link(log) + "," + link("Managers/1/LogServices/Dump"))},
      {log, resource("LogService", "\"Entries\":" + link(log + "/Entries"))},
      {log + "/Entries", log_page(1, "OK", false)},
      {log + "/Entries?$skip=1", log_page(2, "OK", false)},
      {log + "/Entries?$skip=2", log_page(3, "Warning", true)},
  };
}

}  // namespace

RedfishServer::RedfishServer(Behaviour behaviour) : behaviour_(std::move(behaviour)) {
  behaviour_.resources.merge(usual_resources());
  const Ran made = run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-days", "2", "-subj", "/CN=stand-in", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                        scratch_ / "key.pem", "-out", certificate()});
  if (made.status != 0) throw std::runtime_error(made.err);
  server_ = std::make_unique<httplib::SSLServer>(certificate().c_str(), (scratch_ / "key.pem").c_str());
  server_->set_tcp_nodelay(true);
  server_->Get(".*", [this](const httplib::Request& request, httplib::Response& response) {
    const std::string path =
        request.target.substr(std::min(request.target.size(), std::string_view("/redfish/v1/").size()));
    if (request.get_header_value("Authorization") !=
        httplib::make_basic_authentication_header(kUser, kPassword).second) {
      ++refused_logins_;
      response.status = 401;
    } else if (requests_++ < behaviour_.busy_replies) {
      response.status = 503;
    } else if (!behaviour_.stalls_at.empty() && path == behaviour_.stalls_at) {
      response.set_chunked_content_provider("application/json",
                                            [this](std::size_t /*offset*/, httplib::DataSink& sink) {
                                              sink.write("{", 1);
                                              becomes_true(Millis(60'000), [&] { return ending_.load(); });
                                              return false;
                                            });
    } else if (const auto found = behaviour_.resources.find(path);
               found != behaviour_.resources.end() && !found->second.empty()) {
      response.set_content(found->second, "application/json");
    } else {
      response.status = 404;
    }
  });
  port_ = server_->bind_to_any_port("127.0.0.1");
  listener_ = std::thread([this] { server_->listen_after_bind(); });
  becomes_true(Millis(10'000), [&] { return server_->is_running(); });
}

RedfishServer::~RedfishServer() {
  ending_ = true;
  server_->stop();
  listener_.join();
}

std::string RedfishServer::address() const { return concat("127.0.0.1:", port_); }

}  // namespace starctl

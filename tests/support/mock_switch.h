#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "core/units.h"
#include "tests/support/api_server.h"

namespace starctl {

// A stand-in for a switch that is configured through its API. Links and BGP sessions come up only if both ends are
// configured to match. A port that is cabled to no other stand-in faces a host, which is always ready.
class MockSwitch {
 public:
  struct Port {
    bool is_enabled = false;
    std::uint64_t gigabits = 0;
    std::set<std::string> addresses{};  // those that the switch routes with
    bool has_link_local = false;
  };
  struct Routing {
    std::string asn{};
    std::map<std::string, std::string> peers{};  // the AS of each active peer, by its address or interface
  };

  MockSwitch(std::string name, const std::string& root);
  virtual ~MockSwitch() = default;

  const std::string& name() const { return name_; }
  const ApiServer& api() const { return api_; }
  void cable(const std::string& port, MockSwitch& far, const std::string& far_port);
  void face_host(const std::string& port, const std::string& host, const std::string& host_port);

  // The switch answers nothing from a commit that starts a timer until that timer runs out.
  void lose_contact_at_next_commit();

  std::size_t established_sessions();
  std::string running();  // the configuration, as text
  std::string saved();
  virtual void change_by_hand(const std::string& change) = 0;

 protected:
  struct FarEnd {
    std::string device;
    std::string port;
    MockSwitch* mock = nullptr;

    std::string advertised_name() const { return mock == nullptr ? device : mock->hostname(); }
  };

  static std::unique_lock<std::recursive_mutex> lock();  // of all stand-ins, because each looks at its neighbours
  bool is_linked(const std::string& port) const;
  std::map<std::string, bool> sessions() const;  // whether each is established
  std::uint64_t next_count() { return count_ += 1'000'000; }
  void start_timer(Millis time) { deadline_ = Clock::now() + time; }
  void stop_timer() { deadline_.reset(); }

  virtual lab::HttpsAnswer answer(const std::string& method, const std::string& path, const std::string& body) = 0;
  virtual std::string hostname() const = 0;
  virtual std::map<std::string, Port> ports() const = 0;
  virtual Routing routing() const = 0;
  virtual void revert() = 0;
  virtual std::string running_text() const = 0;

  std::map<std::string, FarEnd> cables_;
  std::string saved_;

 private:
  void check_timer();
  bool accepts(const std::string& port, const std::string& peer, const std::string& asn) const;

  std::string name_;
  std::optional<Clock::time_point> deadline_;
  bool loses_contact_ = false;
  std::uint64_t count_ = 0;
  ApiServer api_;
};

}  // namespace starctl

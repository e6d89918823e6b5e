#include "tests/support/mock_switch.h"

#include "core/text.h"

namespace starctl {

MockSwitch::MockSwitch(std::string name, const std::string& root)
    : name_(std::move(name)),
      api_(root, [this](const std::string& method, const std::string& path, const std::string& body) {
        const auto held = lock();
        check_timer();
        return loses_contact_ && deadline_ ? lab::HttpsAnswer{503} : answer(method, path, body);
      }) {}

std::unique_lock<std::recursive_mutex> MockSwitch::lock() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

void MockSwitch::cable(const std::string& port, MockSwitch& far, const std::string& far_port) {
  cables_[port] = {far.name_, far_port, &far};
  far.cables_[far_port] = {name_, port, this};
}

void MockSwitch::face_host(const std::string& port, const std::string& host, const std::string& host_port) {
  cables_[port] = {host, host_port};
}

void MockSwitch::lose_contact_at_next_commit() {
  const auto held = lock();
  loses_contact_ = true;
}

void MockSwitch::check_timer() {
  if (!deadline_ || Clock::now() < *deadline_) return;
  stop_timer();
  loses_contact_ = false;
  revert();
}

std::size_t MockSwitch::established_sessions() {
  const auto held = lock();
  return std::ranges::count_if(sessions(), [](const auto& each) { return each.second; });
}

std::string MockSwitch::running() {
  const auto held = lock();
  check_timer();
  return running_text();
}

std::string MockSwitch::saved() {
  const auto held = lock();
  return saved_;
}

bool MockSwitch::is_linked(const std::string& port) const {
  const Port own = ports()[port];
  if (!own.is_enabled || !cables_.contains(port)) return false;
  const FarEnd& far = cables_.at(port);
  if (far.mock == nullptr) return true;
  const Port other = far.mock->ports()[far.port];
  return other.is_enabled && other.gigabits == own.gigabits;
}

// Whether this switch has `peer` as a neighbour of that AS, and can reach it through the port.
bool MockSwitch::accepts(const std::string& port, const std::string& peer, const std::string& asn) const {
  const Routing own = routing();
  const Port state = ports()[port];
  const bool is_reachable = peer == port ? state.has_link_local : !state.addresses.empty();
  return is_reachable && own.peers.contains(peer) && equals_any(own.peers.at(peer), {asn, "external"});
}

std::map<std::string, bool> MockSwitch::sessions() const {
  std::map<std::string, bool> all;
  for (const auto& [peer, asn] : routing().peers) all[peer] = false;
  for (const auto& [port, far] : cables_) {
    if (far.mock == nullptr || !is_linked(port)) continue;
    const auto establish = [&, &own_port = port, &other = far](const std::string& peer, const std::string& as_seen) {
      if (accepts(own_port, peer, other.mock->routing().asn) && other.mock->accepts(other.port, as_seen, routing().asn))
        all[peer] = true;
    };
    establish(port, far.port);
    const Port own = ports()[port];
    const Port other = far.mock->ports()[far.port];
    for (const auto& mine : own.addresses) {
      for (const auto& theirs : other.addresses)
        establish(theirs.substr(0, theirs.find('/')), mine.substr(0, mine.find('/')));
    }
  }
  return all;
}

}  // namespace starctl

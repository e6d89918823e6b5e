#include "checks/check.h"

namespace starctl {

const Profile& Cluster::profile_of(DeviceId host) const {
  return context.profiles != nullptr ? context.profiles->at(inventory[host].profile) : default_limits();
}

void Findings::Subject::warn(std::string expected, std::string observed, std::string_view remedy) && {
  add(Status::warn, std::move(expected), std::move(observed), remedy.empty() ? owner_.spec_.remedy : remedy);
}

void Findings::Subject::fail(std::string expected, std::string observed, std::string_view remedy) && {
  add(Status::fail, std::move(expected), std::move(observed), remedy.empty() ? owner_.spec_.remedy : remedy);
}

void Findings::Subject::mistuned(std::string expected, std::string observed) && {
  add(has_profile_ ? Status::fail : Status::warn, std::move(expected), std::move(observed), owner_.spec_.remedy);
}

void Findings::Subject::require(bool good, std::string expected, std::string observed) && {
  return good ? std::move(*this).pass(std::move(observed))
              : std::move(*this).fail(std::move(expected), std::move(observed));
}

void Findings::Subject::advise(bool good, std::string expected, std::string observed) && {
  return good ? std::move(*this).pass(std::move(observed))
              : std::move(*this).warn(std::move(expected), std::move(observed));
}

void Findings::Subject::tune(bool good, std::string expected, std::string observed) && {
  return good ? std::move(*this).pass(std::move(observed))
              : std::move(*this).mistuned(std::move(expected), std::move(observed));
}

void Findings::Subject::error(const Error& why) && {
  finding_.cause = why.kind;
  add(Status::error, std::string(owner_.spec_.summary), why.message,
      why.remedy.empty() ? "Mend what kept it from being measured, and run again." : std::string_view(why.remedy));
}

Findings::Subject Findings::Subject::because(ErrorKind cause) && {
  finding_.cause = cause;
  return std::move(*this);
}

Findings::Subject Findings::Subject::located(bool is_located) && {
  finding_.is_located = is_located;
  return std::move(*this);
}

void Findings::Subject::add(Status status, std::string expected, std::string observed, std::string_view remedy) {
  finding_.status = status;
  finding_.expected = std::move(expected);
  finding_.observed = std::move(observed);
  finding_.remedy = remedy;
  owner_.into_.push_back(std::move(finding_));
}

Findings::Subject Findings::on(DeviceId device, std::string component) {
  return {*this,
          {.check = std::string(spec_.id), .device = inventory_[device].name, .component = std::move(component)},
          !inventory_[device].profile.empty()};
}

Findings::Subject Findings::on(PortId port) {
  Subject subject = on(inventory_[port].device, inventory_[port].name);
  subject.finding_.peer_device = inventory_.owner(peer_of(port)).name;
  subject.finding_.peer_port = inventory_[peer_of(port)].name;
  return subject;
}

Findings::Subject Findings::on(const CableEnd& end) {
  return end.planned
             ? on(*end.planned)
             : Subject(*this, {.check = std::string(spec_.id), .device = end.device, .component = end.port}, false);
}

}  // namespace starctl

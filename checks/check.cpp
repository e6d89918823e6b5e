#include "checks/check.h"

namespace starctl {

void Findings::Subject::warn(std::string expected, std::string observed, std::string_view remedy) && {
  add(Status::warn, std::move(expected), std::move(observed), remedy.empty() ? owner_.spec_.remedy : remedy);
}

void Findings::Subject::fail(std::string expected, std::string observed, std::string_view remedy) && {
  add(Status::fail, std::move(expected), std::move(observed), remedy.empty() ? owner_.spec_.remedy : remedy);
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

void Findings::Subject::add(Status status, std::string expected, std::string observed, std::string_view remedy) {
  finding_.status = status;
  finding_.expected = std::move(expected);
  finding_.observed = std::move(observed);
  finding_.remedy = remedy;
  owner_.into_.push_back(std::move(finding_));
}

Findings::Subject Findings::on(DeviceId device, std::string component) {
  return {*this,
          {.check = std::string(spec_.id), .device = inventory_[device].name, .component = std::move(component)}};
}

Findings::Subject Findings::on(PortId port) {
  Subject subject = on(inventory_[port].device, inventory_[port].name);
  subject.finding_.peer_device = inventory_.owner(peer_of(port)).name;
  subject.finding_.peer_port = inventory_[peer_of(port)].name;
  return subject;
}

}  // namespace starctl

#include "checks/check.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

void judge_host_reachable(const LoginView& cluster, Findings& findings) {
  for (const DeviceId host : cluster.scope.hosts()) {
    const Device& plan = cluster.inventory[host];
    const auto& login = cluster.facts[host].login;
    if (!plan.has_login()) {
      findings.on(host).skip(plan.is_planned() ? "the device is only planned, so it was not tested"
                                               : "the device has `os: none`, so it was not contacted");
    } else if (login) {
      findings.on(host).pass("logged in, and the agent runs");
    } else if (const Error& why = login.error();
               why.kind == ErrorKind::unreachable || why.kind == ErrorKind::timed_out) {
      findings.on(host).because(why.kind).fail("an answer over SSH", why.message, why.remedy);
    } else {
      // A refused key or a noexec mount says nothing about the host's health, so it is an error and not a failure.
      findings.on(host).error(why);
    }
  }
}

}  // namespace

Check host_reachable() {
  return {{.id = "host.reachable",
           .weight = Weight::blocking,
           .summary = "the host accepts an SSH login and runs the starctl agent",
           .reads = "An SSH login, with the user's SSH configuration.",
           .why = "Every other host check needs it. No answer is a failure; a refused login is only an error.",
           .remedy = "Check the host's power, its management cable and its SSH server.",
           .blames = Blames::nothing,
           .is_essential = true,
           .can_be_waived = false},
          judge_host_reachable};
}

}  // namespace starctl::checks

#include "checks/check.h"

namespace starctl::checks {
namespace {

void judge_host_reachable(const LoginView& cluster, Findings& findings) {
  for (const DeviceId host : cluster.scope.hosts()) {
    const Device& plan = cluster.inventory[host];
    const auto& login = cluster.facts[host].login;
    if (!plan.has_login()) {
      findings.on(host).skip(plan.is_planned() ? "planned, so untested" : "os: none, so never contacted");
    } else if (login) {
      findings.on(host).pass("logged in, and the agent runs");
    } else if (const Error& why = login.error();
               why.kind == ErrorKind::unreachable || why.kind == ErrorKind::timed_out) {
      findings.on(host).because(why.kind).fail("an answer over SSH", why.message, why.remedy);
    } else {
      // A refused key or a noexec disk says nothing about the host's health.
      findings.on(host).error(why);
    }
  }
}

}  // namespace

Check host_reachable() {
  return {{.id = "host.reachable",
           .weight = Weight::blocking,
           .summary = "the host accepts a login and runs the agent",
           .reads = "An SSH login, with the user's SSH configuration.",
           .why = "Nothing else can be learnt of a host without it. A host that does not answer fails; one that "
                  "refuses the login is unknown.",
           .remedy = "Check the host's power, its management cable and its sshd.",
           .blames = Blames::nothing,
           .is_essential = true,
           .can_be_waived = false},
          judge_host_reachable};
}

}  // namespace starctl::checks

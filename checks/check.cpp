#include "checks/check.h"

#include <map>
#include <set>
#include <unordered_set>

#include "checks/gpu/gpus.h"
#include "core/text.h"
#include "inventory/cabling/cabling_diff.h"

namespace starctl {

namespace {

// Merges identical passes and skips, such as those of eight GPUs, into one finding of the host to keep results small.
void merge_identical_results(std::vector<Finding>& findings, std::size_t first) {
  std::set<std::string> with_faults;
  for (std::size_t i = first; i < findings.size(); ++i) {
    if (findings[i].status >= Status::warn) with_faults.insert(findings[i].device);
  }
  std::map<std::tuple<std::string, Status, std::string>, std::size_t> places;
  std::size_t kept = first;
  for (std::size_t i = first; i < findings.size(); ++i) {
    Finding& finding = findings[i];
    if (finding.peer_device.empty() && !with_faults.contains(finding.device)) {
      const auto [place, is_new] = places.try_emplace({finding.device, finding.status, finding.observed}, kept);
      if (!is_new) {
        findings[place->second].component.clear();
        continue;
      }
    }
    if (kept != i) findings[kept] = std::move(finding);
    ++kept;
  }
  findings.resize(kept);
}

}  // namespace

void Check::run(const Cluster& view, bool is_its_view, std::vector<Finding>& into) const {
  const std::size_t first = into.size();
  Findings findings(spec, view.inventory, into);
  Error no_result{"the check produced no result", "Report this to starctl's maintainers, with the run directory."};
  try {
    if (!is_its_view) throw std::logic_error("it was run in the wrong kind of stage");
    judge_(view, findings);
  } catch (const std::exception& failure) {
    no_result.message = fmt::format("the check failed: {}", failure.what());
    for (const DeviceId device : view.scope.devices()) findings.on(device).error(no_result);
    return;
  }
  if (spec.blames == Blames::gpu) checks::use_vendor_remedies(view, std::span(into).subspan(first));
  if (spec.needs != Needs::host || view.context.pasted) return;
  merge_identical_results(into, first);
  std::unordered_set<std::string> judged;
  for (std::size_t i = first; i < into.size(); ++i) judged.insert(into[i].device);
  for (const DeviceId host : view.hosts) {
    if (!judged.contains(view.inventory[host].name)) findings.on(host).error(no_result);
  }
}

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
  if (good) return std::move(*this).pass(std::move(observed));
  std::move(*this).fail(std::move(expected), std::move(observed));
}

void Findings::Subject::advise(bool good, std::string expected, std::string observed) && {
  if (good) return std::move(*this).pass(std::move(observed));
  std::move(*this).warn(std::move(expected), std::move(observed));
}

void Findings::Subject::tune(bool good, std::string expected, std::string observed) && {
  if (good) return std::move(*this).pass(std::move(observed));
  std::move(*this).mistuned(std::move(expected), std::move(observed));
}

void Findings::Subject::error(const Error& why) && {
  finding_.cause = why.kind;
  add(Status::error, std::string(owner_.spec_.summary), why.message,
      why.remedy.empty() ? "Fix what prevented the measurement, and run again." : std::string_view(why.remedy));
}

Findings::Subject Findings::Subject::because(ErrorKind cause) && {
  finding_.cause = cause;
  return std::move(*this);
}

Findings::Subject Findings::Subject::located(bool is_located) && {
  finding_.is_located = is_located;
  return std::move(*this);
}

Findings::Subject Findings::Subject::among(std::vector<std::string> suspects) && {
  if (suspects.size() > 1) finding_.suspects = std::move(suspects);
  return std::move(*this);
}

void Findings::Subject::add(Status status, std::string expected, std::string observed, std::string_view remedy) {
  finding_.status = status;
  finding_.expected = std::move(expected);
  finding_.observed = std::move(observed);
  finding_.remedy = remedy;
  if (const auto& suspects = finding_.suspects; !suspects.empty() && status == Status::fail)
    finding_.remedy = fmt::format("Test these {}, because the evidence fits each: {}. Repair only the one that fails.",
                                  suspects.size() == 2 ? "two" : fmt::to_string(suspects.size()), join(suspects, "; "));
  owner_.into_.push_back(std::move(finding_));
}

Finding Findings::finding_on(std::string device, std::string component) const {
  return {.check = std::string(spec_.id),
          .device = std::move(device),
          .component = std::move(component),
          .spec = spec_.is_from_playbook ? &kSiteCheckSpec : &spec_};
}

Findings::Subject Findings::on(DeviceId device, std::string component) {
  return {*this, finding_on(inventory_[device].name, std::move(component)), !inventory_[device].profile.empty()};
}

Findings::Subject Findings::on(const Device& switch_tray, std::string component) {
  return {*this, finding_on(switch_tray.name, std::move(component)), false};
}

Findings::Subject Findings::on(PortId port) {
  Subject subject = on(inventory_[port].device, inventory_[port].name);
  subject.finding_.peer_device = inventory_.owner(peer_of(port)).name;
  subject.finding_.peer_port = inventory_[peer_of(port)].name;
  return subject;
}

Findings::Subject Findings::on(const CableEnd& end) {
  return end.planned ? on(*end.planned) : Subject(*this, finding_on(end.device, end.port), false);
}

}  // namespace starctl

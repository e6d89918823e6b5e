#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "checks/finding.h"
#include "checks/link/link_report.h"
#include "core/text.h"
#include "devices/host/costly.h"
#include "evidence/cluster_facts.h"
#include "evidence/fabric_facts.h"
#include "evidence/fabric_view.h"
#include "inventory/profiles/profile_file.h"
#include "inventory/scope.h"

namespace starctl {

// The evidence that a check judges, and so the kind of stage that runs it.
enum class Needs : std::uint8_t {
  plan,
  login,
  capture,
  cabling,
  links,
  sweep,
  ping,
  rdma,
  collectives,
  storage,
  soak,
  any_load,
  whole_run,
  paste
};

enum class Weight : std::uint8_t {
  blocking,  // a host that fails is left out of later stages, and a plan that fails is refused
  fault,
  tuning,  // never changes a diagnosis
};

// What a diagnosis accuses when the check fails on one of a host's components.
enum class Blames : std::uint8_t { host, gpu, nic };

struct CheckSpec {
  std::string_view id;
  Needs needs = Needs::capture;
  Weight weight = Weight::fault;
  std::string_view summary;
  std::string_view reads;
  std::string_view why;
  std::string_view remedy;
  Costly costly = Costly::nothing;
  Blames blames = Blames::host;
};

// What a run was asked to do, as far as judges care.
struct RunContext {
  const Profiles* profiles = nullptr;  // without any, every host has the default limits
  bool profile_required = false;
  bool local = false;
  bool pasted = false;  // the facts are those of a file given to `inspect`, so most are absent
  std::string container{};
  std::optional<std::chrono::sys_seconds> now{};
  bool apply = false;
};

struct TransferGrades;

// What a judge may look at.
struct Cluster {
  const Inventory& inventory;
  const Scope& scope;
  const ClusterFacts& facts;
  std::vector<DeviceId> hosts{};  // those that this stage is about
  std::vector<DeviceId> switches{};
  const FabricFacts* fabric = nullptr;  // set for checks that need a sweep
  RunContext context{};
  const FabricView* view = nullptr;  // these are set for checks of cabling and links
  LinkLimits limits{};
  std::span<const GradedCable> grades{};
  const LoadSettings* load = nullptr;  // these are set for the stages that load the cluster
  const std::map<DeviceId, Error>* busy = nullptr;
  const TransferGrades* transfer_grades = nullptr;
  PortRises rises{};
  Ratio max_loss{};

  const Profile& profile_of(DeviceId host) const;
};

// Where a judge puts its findings: `findings.on(host).fail(expected, observed)`.
class Findings {
 public:
  class Subject {
   public:
    void pass(std::string observed) && { add(Status::pass, "", std::move(observed), ""); }
    void skip(std::string why) && { add(Status::skip, "", std::move(why), ""); }
    void warn(std::string expected, std::string observed, std::string_view remedy = {}) &&;
    void fail(std::string expected, std::string observed, std::string_view remedy = {}) &&;
    void mistuned(std::string expected,
                  std::string observed) &&;  // fails a host that has a profile, and warns of others
    // Each passes if `good`; otherwise the first fails, the second warns and the third is `mistuned`.
    void require(bool good, std::string expected, std::string observed) &&;
    void advise(bool good, std::string expected, std::string observed) &&;
    void tune(bool good, std::string expected, std::string observed) &&;
    void error(const Error& why) &&;
    Subject because(ErrorKind cause) &&;
    Subject located(bool is_located) &&;

   private:
    friend class Findings;
    Subject(Findings& owner, Finding finding, bool has_profile)
        : owner_(owner), finding_(std::move(finding)), has_profile_(has_profile) {}
    void add(Status status, std::string expected, std::string observed, std::string_view remedy);

    Findings& owner_;
    Finding finding_;
    bool has_profile_;
  };

  Findings(const CheckSpec& spec, const Inventory& inventory, std::vector<Finding>& into)
      : spec_(spec), inventory_(inventory), into_(into) {}

  [[nodiscard]] Subject on(DeviceId device, std::string component = {});
  [[nodiscard]] Subject on(PortId port);
  [[nodiscard]] Subject on(const CableEnd& end);
  [[nodiscard]] Subject on(CableId cable) { return on(ends_of(cable)[0]); }

  std::size_t count() const { return into_.size(); }

  // Reports an error where the fact is missing.
  template <class T>
  bool has(DeviceId device, const Fact<T>& fact) {
    if (!fact) on(device).error(fact.error());
    return static_cast<bool>(fact);
  }

 private:
  const CheckSpec& spec_;
  const Inventory& inventory_;
  std::vector<Finding>& into_;
};

using Judgement = std::function<void(const Cluster&, Findings&)>;

struct Check {
  CheckSpec spec;
  Judgement judge{};
};

}  // namespace starctl

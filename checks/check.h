#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "evidence/cluster_facts.h"
#include "evidence/fabric_facts.h"
#include "evidence/finding.h"
#include "inventory/scope.h"

namespace starctl {

// The evidence that a check judges, and so the kind of stage that runs it.
enum class Needs : std::uint8_t { plan, login, capture, sweep, whole_run };

enum class Weight : std::uint8_t {
  blocking,  // a host that fails is left out of later stages
  fault,
  tuning,  // never changes a diagnosis
};

struct CheckSpec {
  std::string_view id;
  Needs needs = Needs::capture;
  Weight weight = Weight::fault;
  std::string_view summary;
  std::string_view reads;
  std::string_view why;
  std::string_view remedy;
};

// What a judge may look at.
struct Cluster {
  const Inventory& inventory;
  const Scope& scope;
  const ClusterFacts& facts;
  std::vector<DeviceId> hosts{};  // those that this stage is about
  std::vector<DeviceId> switches{};
  const FabricFacts* fabric = nullptr;  // set for checks that need a sweep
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
    void error(const Error& why) &&;
    Subject because(ErrorKind cause) &&;

   private:
    friend class Findings;
    Subject(Findings& owner, Finding finding) : owner_(owner), finding_(std::move(finding)) {}
    void add(Status status, std::string expected, std::string observed, std::string_view remedy);

    Findings& owner_;
    Finding finding_;
  };

  Findings(const CheckSpec& spec, const Inventory& inventory, std::vector<Finding>& into)
      : spec_(spec), inventory_(inventory), into_(into) {}

  [[nodiscard]] Subject on(DeviceId device, std::string component = {});
  [[nodiscard]] Subject on(PortId port);
  [[nodiscard]] Subject on(CableId cable) { return on(ends_of(cable)[0]); }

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

struct Check {
  CheckSpec spec;
  void (*judge)(const Cluster&, Findings&) = nullptr;
};

}  // namespace starctl

#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "checks/finding.h"
#include "evidence/cluster_facts.h"
#include "inventory/profiles/profile_file.h"
#include "inventory/scope.h"

namespace starctl {

struct CableEnd;

// The options of the run that affect checks.
struct RunContext {
  const Profiles* profiles = nullptr;  // without any, every host has the default limits
  bool profile_required = false;
  bool local = false;
  bool pasted = false;  // the facts are those of a file given to `inspect`, so most are absent
  std::string container{};
  std::optional<std::chrono::sys_seconds> now{};
  bool apply = false;
};

// What every check may read, and all that a check of a host needs. Each other kind of stage adds its own results in a
// view that derives from this. A check takes one view as its parameter, and runs in the stage that provides that view.
struct Cluster {
  static constexpr Needs kNeeds = Needs::host;

  const Inventory& inventory;
  const Scope& scope;
  const ClusterFacts& facts;
  std::vector<DeviceId> hosts{};  // the hosts that this stage tests
  std::vector<DeviceId> switches{};
  RunContext context{};

  const Profile& profile_of(DeviceId host) const;
};

// A view that adds no data. It only selects the stage in which a check runs.
template <Needs needs>
struct PlainView : Cluster {
  static constexpr Needs kNeeds = needs;
};
using PlanView = PlainView<Needs::plan>;
using LoginView = PlainView<Needs::login>;
using WholeRunView = PlainView<Needs::whole_run>;
using PasteView = PlainView<Needs::paste>;

// Collects a check's findings: `findings.on(host).fail(expected, observed)`.
class Findings {
 public:
  class Subject {
   public:
    void pass(std::string observed) && { add(Status::pass, "", std::move(observed), ""); }
    void skip(std::string why) && { add(Status::skip, "", std::move(why), ""); }
    void warn(std::string expected, std::string observed, std::string_view remedy = {}) &&;
    void fail(std::string expected, std::string observed, std::string_view remedy = {}) &&;
    void mistuned(std::string expected, std::string observed) &&;  // fails a host that has a profile; else warns
    // Each passes if `good`. Otherwise `require` fails, `advise` warns, and `tune` calls `mistuned`.
    void require(bool good, std::string expected, std::string observed) &&;
    void advise(bool good, std::string expected, std::string observed) &&;
    void tune(bool good, std::string expected, std::string observed) &&;
    void error(const Error& why) &&;  // the result could not be determined
    Subject because(ErrorKind cause) &&;
    Subject located(bool is_located) &&;  // false if the fault could equally be in another part
    // Names the parts that the evidence cannot tell apart. With two or more, the remedy is to test them.
    Subject among(std::vector<std::string> suspects) &&;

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
  [[nodiscard]] Subject on(const Device& switch_tray, std::string component = {});
  [[nodiscard]] Subject on(PortId port);
  [[nodiscard]] Subject on(const CableEnd& end);
  [[nodiscard]] Subject on(CableId cable) { return on(ends_of(cable)[0]); }

  std::size_t count() const { return into_.size(); }

  // Returns whether the fact is known, and reports an error if it is not.
  template <class T>
  bool has(DeviceId device, const Fact<T>& fact) {
    if (!fact) on(device).error(fact.error());
    return static_cast<bool>(fact);
  }

 private:
  Finding finding_on(std::string device, std::string component) const;

  const CheckSpec& spec_;
  const Inventory& inventory_;
  std::vector<Finding>& into_;
};

template <class View>
using Judgement = std::function<void(const View&, Findings&)>;

class Check {
 public:
  template <class View>
  Check(const CheckSpec& description, Judgement<View> judge)
      : spec(description),
        view_(&typeid(View)),
        judge_([judge = std::move(judge)](const Cluster& view, Findings& findings) {
          judge(static_cast<const View&>(view), findings);
        }) {
    spec.needs = View::kNeeds;
  }
  template <class View>
  Check(const CheckSpec& description, void (*judge)(const View&, Findings&))
      : Check(description, Judgement<View>(judge)) {}

  template <class View>
  bool takes() const {
    return *view_ == typeid(View);
  }

  // Adds the check's findings. It reports errors if the check throws, is given the wrong view, or says nothing about a
  // host that it should have judged.
  template <class View>
  void run(const View& view, std::vector<Finding>& into) const {
    run(view, takes<View>(), into);
  }

  CheckSpec spec;

 private:
  void run(const Cluster& view, bool is_its_view, std::vector<Finding>& into) const;

  const std::type_info* view_ = nullptr;
  Judgement<Cluster> judge_;
};

}  // namespace starctl

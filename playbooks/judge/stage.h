#pragma once

#include <any>

#include "checks/check.h"
#include "core/formats/yaml_section.h"
#include "core/formats/yaml_writer.h"
#include "devices/host/capture_plan.h"
#include "reports/model/report.h"

namespace starctl {

struct Assessment;
struct Collection;
struct RunPlan;

// How a stage uses the run's one set of traced flows.
enum class Probing : std::uint8_t {
  none,
  sweeps,
  follows_sweep,  // it adds flows to those of an earlier sweep, if there is one
  alone,          // it cannot share the flows with another stage
};

struct StageTraits {
  std::string_view name;              // as in `run: NAME`
  std::string_view summary;           // for docs/support.md
  bool may_repeat = false;            // a playbook may have several
  bool applies_load = false;          // it is not safe beside a job, so it leaves out busy hosts
  bool reads_links = false;           // it also reads hosts that an earlier stage left out
  bool needs_cables = false;          // it measures nothing in an inventory without any
  bool tests_uplinks = false;         // acceptance needs it to cover the cables between switches too
  bool depends_on_all_hosts = false;  // its result depends on who takes part, so a rerun cannot leave hosts out
  Probing probing = Probing::none;
  AcceptanceTraits acceptance{};
};

// One key of a stage in a playbook, bound to the member that stores it.
struct StageSetting {
  std::string key;
  std::function<void(const YamlSection&)> read;  // changes nothing if the key is absent
  std::function<void(YAML::Emitter&)> write;
};

// One kind of stage. `stage` is always a value of that kind's own struct: see playbooks/stages/stage_base.h, which
// describes each operation.
class StageType {
 public:
  explicit StageType(const StageTraits& own_traits) : traits(own_traits) {}
  virtual ~StageType() = default;

  virtual std::any defaults() const = 0;
  virtual std::vector<StageSetting> settings(std::any& stage) const = 0;
  virtual void validate(const std::any& stage, const YamlSection& entry) const = 0;
  virtual Outcome narrow_scope(const std::any& stage, RunPlan& plan) const = 0;
  virtual void plan_capture(const std::any& stage, CapturePlan& plan) const = 0;
  virtual bool needs_apply(const std::any& stage) const = 0;
  virtual std::vector<Limit> limits(const std::any& stage) const = 0;
  virtual Strength strength(const std::any& stage, std::string_view check, const Inventory& inventory) const = 0;
  virtual bool collect(const std::any& stage, Collection& run) const = 0;
  // Assesses the evidence, and runs the stage's checks on the resulting view.
  virtual void judge(const std::any& stage, Assessment& run) const = 0;

  StageTraits traits;
  std::vector<const Check*> checks;
  StageRecordTypes record_types;
};

// One stage of a playbook.
struct Stage {
  std::string name;
  const StageType* type = nullptr;
  std::vector<const Check*> checks{};
  std::any settings = type->defaults();

  // Its settings if it is of this kind, and otherwise null.
  template <class Kind>
  const Kind* as() const {
    return std::any_cast<Kind>(&settings);
  }
  template <class Kind>
  Kind* as() {
    return std::any_cast<Kind>(&settings);
  }

  const StageTraits& traits() const { return type->traits; }
  bool wants(OptionalCollector evidence) const {
    return std::ranges::any_of(checks, [&](const Check* check) { return check->spec.collector == evidence; });
  }
};

}  // namespace starctl

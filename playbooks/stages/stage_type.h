#pragma once

#include "checks/catalogue.h"
#include "evidence/stage_record.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

// Implements StageType for the struct of one kind of stage.
template <class Kind>
class StageTypeOf : public StageType {
 public:
  StageTypeOf() : StageType(Kind::kTraits) {
    checks = checks_of<decltype(Kind().assess(std::declval<Assessment&>()))>();
    for (const Check& check : own_checks_) checks.push_back(&check);
    if constexpr (requires { typename Kind::OwnRecord; })
      record_types[Kind::OwnRecord::kType] = [](std::string_view json) {
        parse_stage_record<typename Kind::OwnRecord>(json);
      };
  }

  std::any defaults() const override { return Kind(); }
  std::vector<StageSetting> settings(std::any& stage) const override { return std::any_cast<Kind&>(stage).settings(); }
  void validate(const std::any& stage, const YamlSection& entry) const override { own(stage).validate(entry); }
  Outcome narrow_scope(const std::any& stage, RunPlan& plan) const override { return own(stage).narrow_scope(plan); }
  void plan_capture(const std::any& stage, CapturePlan& plan) const override { own(stage).plan_capture(plan); }
  bool needs_apply(const std::any& stage) const override { return own(stage).needs_apply(); }
  std::vector<Limit> limits(const std::any& stage) const override { return own(stage).limits(); }
  Strength strength(const std::any& stage, std::string_view check, const Inventory& inventory) const override {
    return own(stage).strength(check, inventory);
  }
  bool collect(const std::any& stage, Collection& run) const override { return own(stage).collect(run); }
  void judge(const std::any& stage, Assessment& run) const override {
    const auto view = own(stage).assess(run);
    for (const Check* check : run.stage.checks) check->run(view, run.findings);
  }

 private:
  static const Kind& own(const std::any& stage) { return std::any_cast<const Kind&>(stage); }

  std::vector<Check> own_checks_ = Kind::own_checks();
};

template <class Kind>
const StageType* stage_type() {
  static const StageTypeOf<Kind> type;
  return &type;
}

}  // namespace starctl

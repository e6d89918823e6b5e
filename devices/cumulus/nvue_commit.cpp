#include "devices/cumulus/nvue_commit.h"

#include "devices/cumulus/cumulus_configuration.h"
#include "devices/cumulus/nvue_revision.h"
#include "devices/cumulus/nvue_tree.h"

namespace starctl::configure {
namespace {

using enum RevisionState;

// NVUE asks "are you sure?" before it restarts a service, as the first BGP setting needs. It asks the same before it
// overwrites a file that it did not write. Only its warning tells the two apart, by listing the files. Its timer
// does not bring such a file back, so only those that starctl has read may go.
bool may_go_ahead(const Revision& revision, const Candidate& candidate) {
  const auto would_be_lost = [&](std::string_view word) {
    return word.starts_with('/') && !(candidate.has_factory_files && equals_any(word, {kInterfacesFile, kFrrFile}));
  };
  return !revision.warnings.empty() && std::ranges::none_of(split_words(revision.warnings), would_be_lost);
}

AttemptAnswer answer_for(const Revision& revision) {
  if (revision.state == awaits_confirmation) return {AttemptState::pending};
  if (revision.is_applied()) return {AttemptState::confirmed};
  return {AttemptState::taken_back, {revision.describe()}};
}

Result<std::string> read_nvue_configuration(SwitchApi& api) {
  const auto waiting = revision_awaiting_confirmation(api);
  return waiting ? revision_text(api, waiting->value_or("applied")) : waiting.error();
}

Result<NvueTree> applied_tree(SwitchApi& api) {
  const auto text = revision_text(api, "applied");
  return text ? NvueTree::parse(*text) : text.error();
}

Result<std::string> prepare_revision(SwitchApi& api, const Candidate& candidate) {
  if (const auto idle = await_other_revisions(api, api.timeout()); !idle) return idle.error();
  const auto waiting = revision_awaiting_confirmation(api);
  if (!waiting) return waiting.error();
  if (*waiting) return Error{fmt::format("somebody's revision {} is waiting for its confirmation", waiting->value())};
  const auto tree = applied_tree(api);
  const auto patches = tree ? tree->patches_for(candidate.commands) : tree.error();
  if (!patches) return patches.error();
  return patches->empty() ? std::string() : make_revision(api, *patches);
}

Result<AttemptAnswer> commit_revision(SwitchApi& api, const Candidate& candidate) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(candidate.revert_after).count();
  auto revision = advance_revision(api, candidate.name,
                                   fmt::format(R"({{"state":"apply","auto-prompt":{{"ignore_fail":"ignore_fail_no"}},)"
                                               R"("state-controls":{{"confirm":{}}}}})",
                                               seconds));
  if (!revision) return revision.error();
  if (revision->state != asks) return answer_for(*revision);
  if (!may_go_ahead(*revision, candidate))
    return AttemptAnswer{
        AttemptState::taken_back,
        {"NVUE would overwrite files that were edited by hand, so starctl declined: " + revision->warnings}};
  revision = advance_revision(api, candidate.name, R"({"state":"ays_yes"})", asks);
  return revision ? Result(answer_for(*revision)) : revision.error();
}

// With auto-save, which is the default, NVUE has saved the revision by itself.
AttemptAnswer saved_answer(SwitchApi& api, const Revision& revision) {
  if (revision.state == saved) return {AttemptState::confirmed};
  const auto answer =
      api_answer_in(api.patch("/nvue_v1/revision/applied", R"({"state":"save","auto-prompt":{"ays":"ays_yes"}})"));
  if (answer) return {AttemptState::confirmed};
  return {AttemptState::confirmed, {"the change may be lost at the next reboot, because " + answer.error().message}};
}

Result<AttemptAnswer> confirm_revision(SwitchApi& api, const Candidate& candidate) {
  auto revision = await_revision(api, candidate.name);
  if (revision && revision->state == awaits_confirmation)
    revision = advance_revision(api, candidate.name, R"({"state":"confirm_yes"})", awaits_confirmation);
  if (!revision) return revision.error();
  return revision->is_applied() ? saved_answer(api, *revision) : answer_for(*revision);
}

Result<AttemptAnswer> settle_revision(SwitchApi& api, const Candidate& candidate) {
  auto revision = await_revision(api, candidate.name);
  if (revision && (revision->state == asks || revision->state == awaits_confirmation)) {
    const RevisionState question = revision->state;
    revision = advance_revision(api, candidate.name,
                                question == asks ? R"({"state":"ays_no"})" : R"({"state":"confirm_no"})", question);
    if (revision && revision->state == question) return Error{revision->describe()};
  }
  if (!revision) return revision.error();
  if (revision->is_applied()) return saved_answer(api, *revision);
  if (revision->state != other) return AttemptAnswer{AttemptState::taken_back};
  const auto tree = applied_tree(api);
  if (!tree) return tree.error();
  return was_kept(*tree, candidate.commands) ? saved_answer(api, *revision) : AttemptAnswer{AttemptState::taken_back};
}

}  // namespace

const ConfirmedCommit& nvue_commit() {
  static const ConfirmedCommit commit{read_nvue_configuration, prepare_revision, commit_revision, confirm_revision,
                                      settle_revision};
  return commit;
}

}  // namespace starctl::configure

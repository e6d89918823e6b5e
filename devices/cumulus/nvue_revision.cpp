#include "devices/cumulus/nvue_revision.h"

#include <algorithm>

#include "core/escape.h"
#include "core/text.h"

namespace starctl {
namespace {

constexpr Millis kLeastTimeForARevision = std::chrono::minutes(5);
constexpr Millis kRevisionPollInterval{200};
constexpr std::size_t kLongestWarning = 2000;

std::string revision_id(const std::string& name) { return replace_all(name, "/", "%2F"); }

// NVUE applies one revision at a time, and queues the others, even while that one waits for somebody's answer.
bool is_being_applied(std::string_view state) {
  return equals_any(state, {"apply", "verifying", "verified", "checking", "checked", "readying", "ready", "ays",
                            "ays_yes", "reloading", "reloaded", "ignore_fail", "confirm_yes", "confirm_no"});
}

// NVUE has more passing states than it documents, so every word that is not known here counts as busy.
RevisionState revision_state(std::string_view word) {
  using enum RevisionState;
  if (word == "ays") return asks;
  if (word == "ays_fail") return declined;
  if (word == "confirm") return awaits_confirmation;
  if (word == "applied") return applied;
  if (equals_any(word, {"auto_save", "auto_saving", "applied_and_saved"})) return saved;
  if (equals_any(word, {"invalid", "verify_error", "ready_error", "apply_error", "apply_fail", "confirm_fail"}))
    return failed;
  return equals_any(word, {"", "pending", "inactive", "previous", "detached"}) ? other : busy;
}

// NVIDIA's manual shows a revision both alone and under its name.
Revision revision_in(const FactTree& answer, const std::string& name) {
  const FactTree& own = answer[name].exists() ? answer[name] : answer;
  std::vector<std::string> words;
  for (const FactTree& issue : own["transition"]["issue"].children) {
    for (const auto line : split_lines(issue["message"].text)) words.emplace_back(trim(line));
  }
  return {name, revision_state(own["state"].text), own["state"].text, printable(join(words, " "))};
}

Result<Revision> read_revision(SwitchApi& api, const std::string& name) {
  const auto reply = api.get("/nvue_v1/revision/" + revision_id(name));
  if (reply && reply->status == 404) return Revision{name};
  const auto answer = api_answer_in(reply);
  return answer ? Result(revision_in(*answer, name)) : answer.error();
}

}  // namespace

std::string Revision::describe() const {
  return fmt::format("NVUE left revision {} as '{}'{}{}", name, reported, warnings.empty() ? "" : ": ",
                     warnings.substr(0, kLongestWarning));
}

Outcome await_other_revisions(SwitchApi& api, Millis timeout) {
  for (const auto deadline = api.now() + timeout;; api.pause(kRevisionPollInterval)) {
    const auto revisions = api_answer_in(api.get("/nvue_v1/revision"));
    if (!revisions) return revisions.error();
    const auto busy = std::ranges::find_if(revisions->children,
                                           [](const FactTree& each) { return is_being_applied(each["state"].text); });
    if (busy == revisions->children.end()) return Done{};
    if (api.now() > deadline)
      return Error{"NVUE is still applying revision " + busy->key,
                   "Try again when `nv config revision` shows its end."};
  }
}

Result<std::optional<std::string>> revision_awaiting_confirmation(SwitchApi& api) {
  const auto revisions = api_answer_in(api.get("/nvue_v1/revision"));
  if (!revisions) return revisions.error();
  for (const FactTree& each : revisions->children) {
    if (revision_state(each["state"].text) == RevisionState::awaits_confirmation) return std::optional(each.key);
  }
  return std::optional<std::string>();
}

Result<std::string> revision_text(SwitchApi& api, const std::string& name) {
  const auto reply = api.get(fmt::format("/nvue_v1/?rev={}&filled=false", revision_id(name)));
  const auto answer = api_answer_in(reply);
  return answer ? Result(reply->body) : answer.error();
}

Result<std::string> make_revision(SwitchApi& api, const std::vector<std::string>& patches) {
  const auto made = api_answer_in(api.post("/nvue_v1/revision", "{}"));
  if (!made || made->children.empty()) return made ? Error{"NVUE made no revision"} : made.error();
  const std::string& name = made->children.front().key;
  for (const auto& patch : patches) {
    if (const auto answer = api_answer_in(api.patch("/nvue_v1/?rev=" + revision_id(name), patch)); !answer)
      return answer.error();
  }
  return name;
}

Result<Revision> await_revision(SwitchApi& api, const std::string& name, RevisionState leaving) {
  const auto deadline = api.now() + std::max(api.timeout(), kLeastTimeForARevision);
  for (;; api.pause(kRevisionPollInterval)) {
    auto revision = read_revision(api, name);
    if (!revision || (revision->state != RevisionState::busy && revision->state != leaving)) return revision;
    if (api.now() > deadline) return Error{revision->describe()};
  }
}

Result<Revision> advance_revision(SwitchApi& api, const std::string& name, const std::string& request,
                                  RevisionState leaving) {
  const auto answer = api_answer_in(api.patch("/nvue_v1/revision/" + revision_id(name), request));
  return answer ? await_revision(api, name, leaving) : answer.error();
}

}  // namespace starctl

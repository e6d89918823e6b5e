#include "formats/captured_items.h"

#include <algorithm>

#include "core/text.h"
#include "evidence/device_facts.h"

namespace starctl {

Result<const Captured*> whole_item(const std::vector<Captured>& items, std::string_view name) {
  const auto item = std::find_if(items.begin(), items.end(), [&](const Captured& each) { return each.name == name; });
  if (item == items.end()) return Error{kNotCollected};
  const std::string what = item->command.empty() ? concat("reading ", name) : concat('`', item->command, '`');
  const std::string said(last_line(item->err).substr(0, 200));
  switch (item->end) {
    case CaptureEnd::complete:
      if (item->exit_status == 0) return &*item;
      return Error{concat(what, " exited with ", item->exit_status, said.empty() ? "" : ": ", said)};
    case CaptureEnd::not_installed:
      return Error{concat(what, " is not installed"), "Install it on the host.", ErrorKind::not_installed};
    case CaptureEnd::needs_root:
      return Error{concat(what, " needs root (", said, ")"),
                   "Log in as root, allow sudo for this user, or give its password with --ask-sudo-password.",
                   ErrorKind::needs_root};
    case CaptureEnd::timed_out:
      return Error{concat(what, " did not finish in time"), "Look for a hung device or mount, or raise --timeout.",
                   ErrorKind::timed_out};
    case CaptureEnd::too_large:
      return Error{concat(what, " gave more than ", to_string(Bytes{kMaxCapturedBytes})), "",
                   ErrorKind::too_much_output};
    case CaptureEnd::failed:
      break;
  }
  return Error{concat(what, " failed: ", said)};
}

std::map<std::string_view, Attributes> entries_under(std::string_view folder,
                                                     std::initializer_list<const Captured*> items) {
  std::map<std::string_view, Attributes> entries;
  for (const Captured* item : items) {
    for (const CapturedFile& file : item->files) {
      if (!file.path.starts_with(folder)) continue;
      const auto rest = std::string_view(file.path).substr(folder.size());
      const auto slash = rest.find('/');
      Attributes& entry = entries[rest.substr(0, slash)];
      if (file.error.empty())
        entry.set(slash == std::string_view::npos ? "" : rest.substr(slash + 1), trim(file.content));
    }
  }
  return entries;
}

}  // namespace starctl

#include "devices/parsing/captured_items.h"

#include <algorithm>

#include "core/formats/json_tree.h"
#include "core/text.h"
#include "evidence/fact.h"

namespace starctl {
namespace {

Result<const Captured*> if_complete(const Captured& item) {
  const std::string what =
      item.command.empty() ? fmt::format("reading {}", item.name) : fmt::format("`{}`", item.command);
  const std::string last_printed(last_line(item.err.empty() ? item.out : item.err).substr(0, 200));
  switch (item.end) {
    case CaptureEnd::complete:
      if (item.exit_status == 0) return &item;
      return Error{
          fmt::format("{} exited with {}{}{}", what, item.exit_status, last_printed.empty() ? "" : ": ", last_printed)};
    case CaptureEnd::not_installed:
      return Error{fmt::format("{} is not installed", what), "Install it on the host.", ErrorKind::not_installed};
    case CaptureEnd::needs_root:
      return Error{fmt::format("{} needs root ({})", what, last_printed),
                   "Log in as root, allow sudo for this user, or give its password with --ask-sudo-password.",
                   ErrorKind::needs_root};
    case CaptureEnd::timed_out:
      return Error{fmt::format("{} did not finish in time", what),
                   "Look for a hung device or mount, or raise --timeout.", ErrorKind::timed_out};
    case CaptureEnd::too_large:
      return Error{fmt::format("{} printed more than {}", what, to_string(Bytes{kMaxCapturedBytes})), "",
                   ErrorKind::too_much_output};
    case CaptureEnd::failed:
      break;
  }
  return Error{fmt::format("{} failed: {}", what, last_printed)};
}

}  // namespace

const Captured* find_item(const std::vector<Captured>& items, std::string_view name) {
  const auto item = std::ranges::find(items, name, &Captured::name);
  return item == items.end() ? nullptr : &*item;
}

const CapturedFile* file_of(const Captured& item, std::string_view path) {
  const auto file = std::ranges::find(item.files, path, &CapturedFile::path);
  return file == item.files.end() ? nullptr : &*file;
}

bool is_not_installed(const std::vector<Captured>& items, std::string_view name) {
  const Captured* item = find_item(items, name);
  return item != nullptr && item->end == CaptureEnd::not_installed;
}

Result<std::string_view> output_of(const std::vector<Captured>& items, std::string_view name) {
  const Captured* item = find_item(items, name);
  return item == nullptr ? not_collected() : output_of(*item);
}

Result<std::string_view> output_of(const Captured& item) {
  if (const auto whole = if_complete(item); !whole) return whole.error();
  return std::string_view(item.out);
}

std::vector<std::string> under(std::string_view dir, std::initializer_list<std::string_view> files) {
  std::vector<std::string> globs;
  for (const auto file : files) globs.push_back(fmt::format("{}{}", dir, file));
  return globs;
}

Result<const Captured*> complete_item(const std::vector<Captured>& items, std::string_view name) {
  const Captured* item = find_item(items, name);
  return item == nullptr ? not_collected() : if_complete(*item);
}

Result<FactTree> json_of(const std::vector<Captured>& items, std::string_view name) {
  const auto text = output_of(items, name);
  if (!text) return text.error();
  auto tree = parse_json_tree(*text);
  if (!tree) return Error{fmt::format("the answer to `{}` was not understood: {}", name, tree.error().message)};
  return tree;
}

std::map<std::string_view, Attributes> entries_under(std::string_view dir,
                                                     std::initializer_list<const Captured*> items) {
  std::map<std::string_view, Attributes> entries;
  for (const Captured* item : items) {
    for (const CapturedFile& file : item->files) {
      if (!file.path.starts_with(dir)) continue;
      const auto rest = std::string_view(file.path).substr(dir.size());
      const auto slash = rest.find('/');
      Attributes& entry = entries[rest.substr(0, slash)];
      if (file.error.empty())
        entry.set(slash == std::string_view::npos ? "" : rest.substr(slash + 1), trim(file.content));
    }
  }
  return entries;
}

}  // namespace starctl

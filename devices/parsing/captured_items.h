#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "core/formats/fact_tree.h"
#include "core/protocol/capture.h"
#include "core/result.h"

namespace starctl {

// An item is the result of one command or glob. Returns the named one, or an error that says why it is incomplete.
Result<const Captured*> complete_item(const std::vector<Captured>& items, std::string_view name);

const Captured* find_item(const std::vector<Captured>& items, std::string_view name);
const CapturedFile* file_of(const Captured& item, std::string_view path);
bool is_not_installed(const std::vector<Captured>& items, std::string_view name);
Result<std::string_view> output_of(const std::vector<Captured>& items, std::string_view name);  // if complete
Result<std::string_view> output_of(const Captured& item);
Result<FactTree> json_of(const std::vector<Captured>& items, std::string_view name);

template <class T>
Result<T> parse_item(const std::vector<Captured>& items, std::string_view name, Result<T> (*parse)(const Captured&)) {
  const auto item = complete_item(items, name);
  return item ? parse(**item) : item.error();
}

// Returns a glob for each of the files in one directory.
std::vector<std::string> under(std::string_view dir, std::initializer_list<std::string_view> files);

// The readable files of one sysfs entry, by their path below it, trimmed.
class Attributes {
 public:
  void set(std::string_view name, std::string_view value) { values_[name] = value; }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }
  bool has(std::string_view name) const { return values_.contains(name); }
  std::string_view operator[](std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? std::string_view() : found->second;
  }

 private:
  std::map<std::string_view, std::string_view> values_;
};

// Groups the files below a directory such as "/sys/class/net/" by the entry that contains them. An entry's own link has
// the name "". The views point into the items.
std::map<std::string_view, Attributes> entries_under(std::string_view dir,
                                                     std::initializer_list<const Captured*> items);

}  // namespace starctl

#include "devices/parsing/outline.h"

#include <algorithm>

#include "core/text.h"

namespace starctl {

std::size_t Outline::index_of(Keys keys) const {
  return std::find_if(begin(), end(), [&](const OutlineLine& line) { return equals_any(line.key, keys); }) - begin();
}

bool Outline::has(Keys keys) const { return index_of(keys) < lines_.size(); }

std::string_view Outline::operator[](Keys keys) const {
  const std::size_t index = index_of(keys);
  return index < lines_.size() ? lines_[index].value : "";
}

Outline Outline::after(Keys keys) const { return lines_.subspan(std::min(index_of(keys) + 1, lines_.size())); }
Outline Outline::before(Keys keys) const { return lines_.first(index_of(keys)); }

Outline Outline::under(Keys headings) const {
  const std::size_t index = index_of(headings);
  if (index == lines_.size() || !lines_[index].is_heading) return {};
  const auto rest = lines_.subspan(index + 1);
  return rest.first(std::ranges::find_if(rest, [](const auto& line) { return line.is_heading; }) - rest.begin());
}

std::vector<Outline> Outline::sections(bool (*starts)(const OutlineLine&)) const {
  std::vector<Outline> all;
  for (auto first = std::find_if(begin(), end(), starts); first != end();) {
    const auto next = std::find_if(first + 1, end(), starts);
    all.emplace_back(std::span(first, next));
    first = next;
  }
  return all;
}

void Outline::add_to(FactTree& tree) const {
  constexpr std::size_t kDeepest = 16;
  std::vector<std::pair<std::size_t, FactTree*>> open;
  for (const OutlineLine& line : lines_) {
    while (!open.empty() && open.back().first >= line.depth) open.pop_back();
    FactTree& parent = open.empty() ? tree : *open.back().second;
    if (line.is_heading && open.size() < kDeepest) {
      open.emplace_back(line.depth, &parent.add(line.key));
    } else {
      parent.set(line.key, line.value);
    }
  }
}

std::vector<OutlineLine> outline_of(std::string_view text) {
  std::vector<OutlineLine> lines;
  for (const auto whole : split_lines(text)) {
    const auto line = trim(whole);
    if (line.empty()) continue;
    const auto depth = static_cast<std::size_t>(line.data() - whole.data());
    if (const auto colon = std::min(line.find(": "), line.find(":\t")); colon != std::string_view::npos) {
      lines.push_back({depth, trim(line.substr(0, colon)), trim(line.substr(colon + 1))});
    } else if (line.ends_with(" :")) {
      lines.push_back({depth, trim(line.substr(0, line.size() - 1))});
    } else {
      lines.push_back({depth, line.substr(0, line.size() - (line.ends_with(':') ? 1 : 0)), "", true});
    }
  }
  return lines;
}

}  // namespace starctl

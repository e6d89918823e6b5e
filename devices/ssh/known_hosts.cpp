#include "devices/ssh/known_hosts.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/os/files.h"
#include "core/os/random.h"
#include "core/text.h"
#include "devices/ssh/config.h"
#include "devices/transport/crypto.h"

namespace starctl::ssh {
namespace {

constexpr Bytes kMaxFile{std::uint64_t{256} << 20U};
constexpr std::size_t kSaltBytes = 20;

std::string hashed_name(std::string_view salt, const std::string& name) {
  return fmt::format("|1|{}|{}", to_base64(salt), to_base64(hmac_sha1(salt, name)));
}

bool names_match(const std::string& names, const std::string& name) {
  if (!names.starts_with("|1|")) return matches_patterns(name, split(names, ','));
  return hashed_name(from_base64(split(names, '|')[2]), name) == names;
}

}  // namespace

KnownHosts::KnownHosts(const std::vector<std::string>& files) {
  for (const auto& file : files) {
    const auto text = read_file(file, kMaxFile);
    if (!text) continue;
    for (const auto line : split_lines(*text)) {
      auto words = split_words(line);
      const std::string_view marker = !words.empty() && words[0].starts_with('@') ? words[0] : "";
      if (!marker.empty()) words.erase(words.begin());
      if (words.size() < 3 || words[0].starts_with('#')) continue;
      Entry entry{words[0].starts_with('|') ? std::string(words[0]) : lowercase(words[0]),
                  {std::string(words[1]), std::string(words[2])},
                  file};
      if (marker == "@revoked") revoked_.insert(entry.key.base64);
      if (marker == "@cert-authority") authorities_.push_back(entry);
      if (marker.empty()) add(std::move(entry));
    }
  }
}

void KnownHosts::add(Entry entry) {
  const std::size_t index = entries_.size();
  if (entry.names.starts_with('|')) {
    hashed_.push_back(index);
    by_key_[entry.key.base64].push_back(index);
  } else if (entry.names.find_first_of("*?!") != std::string::npos) {
    with_wildcards_.push_back(index);
  } else {
    for (const auto name : split(entry.names, ',')) by_name_[std::string(name)].push_back(index);
  }
  entries_.push_back(std::move(entry));
}

bool KnownHosts::vouches_for(const std::string& name, const HostKey& key) const {
  const auto plain = entries_for(name, false);
  if (std::ranges::any_of(plain, [&](const Entry& entry) { return entry.key.base64 == key.base64; })) return true;
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key.base64);
  if (found == by_key_.end()) return false;
  // Hosts cloned from one image share a key. They mostly connect in the file's order, so the search starts near the
  // last match.
  constexpr std::size_t kLookBack = 64;
  const auto& lines = found->second;
  const std::size_t start = last_hit_ - std::min(last_hit_, kLookBack);
  for (std::size_t step = 0; step < lines.size(); ++step) {
    const std::size_t place = (start + step) % lines.size();
    if (!names_match(entries_[lines[place]].names, name)) continue;
    last_hit_ = place;
    return true;
  }
  return false;
}

bool KnownHosts::has_authority_for(const std::string& name) const {
  return std::ranges::any_of(authorities_, [&](const Entry& entry) { return names_match(entry.names, name); });
}

std::vector<KnownHosts::Entry> KnownHosts::entries_for(const std::string& name, bool thorough) const {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> found;
  const auto search = [&](const std::vector<std::size_t>& indices) {
    for (const std::size_t index : indices) {
      if (names_match(entries_[index].names, name)) found.push_back(entries_[index]);
    }
  };
  if (by_name_.contains(name)) search(by_name_.at(name));
  search(with_wildcards_);
  if (thorough) search(hashed_);
  return found;
}

Outcome KnownHosts::remember(const std::string& file, const std::string& name, const HostKey& key, bool hashed) {
  const std::lock_guard lock(mutex_);
  add({name, key, file});
  if (file.empty() || file == "/dev/null") return Done{};
  mkdir(file.substr(0, file.rfind('/')).c_str(), 0700);
  const std::string line =
      fmt::format("{} {} {}\n", hashed ? hashed_name(random_bytes(kSaltBytes), name) : name, key.type, key.base64);
  // A file that was edited by hand may lack its last newline.
  if (!std::exchange(has_appended_, true)) {
    const auto text = read_file(file, kMaxFile);
    if (text && !text->empty() && !text->ends_with('\n')) return write_file(file, "\n" + line, IfExists::append);
  }
  return write_file(file, line, IfExists::append);
}

}  // namespace starctl::ssh

#include <pwd.h>
#include <unistd.h>

#include "core/os/files.h"
#include "core/text.h"
#include "devices/ssh/config.h"

namespace starctl::ssh {
namespace {

constexpr int kMaxIncludeDepth = 16;
constexpr Bytes kMaxConfigFile{std::uint64_t{16} << 20U};

using Lines = std::vector<Config::Line>;

Result<std::vector<std::string>> split_arguments(std::string_view text) {
  std::vector<std::string> arguments;
  for (text = trim(text); !text.empty() && text.front() != '#'; text = trim(text)) {
    std::string& word = arguments.emplace_back();
    char quote = 0;
    for (; !text.empty() && (quote != 0 || (text[0] != ' ' && text[0] != '\t')); text.remove_prefix(1)) {
      if (text[0] == '\\' && text.size() > 1 && contains(quote == 0 ? "\\\"' " : "\\\"'", text.substr(1, 1))) {
        text.remove_prefix(1);
        word += text[0];
      } else if (quote == 0 ? text[0] == '"' || text[0] == '\'' : text[0] == quote) {
        quote = quote == 0 ? text[0] : '\0';
      } else {
        word += text[0];
      }
    }
    if (quote != 0) return Error{"a quote is never closed"};
  }
  return arguments;
}

Result<Lines> read_lines(const std::string& path, const std::string& base, int depth);

Outcome read_included(Config::Line& line, const std::string& base, int depth) {
  if (depth >= kMaxIncludeDepth)
    return Error{fmt::format("{}: Include nests deeper than {} files", line.place, kMaxIncludeDepth)};
  for (std::string pattern : line.arguments) {
    if (pattern.starts_with("~/")) pattern.replace(0, 1, local_user().home);
    for (const auto& path : matching_paths(pattern.starts_with('/') ? pattern : fmt::format("{}/{}", base, pattern))) {
      auto lines = read_lines(path, base, depth + 1);
      if (!lines) return lines.error();
      line.included.push_back(std::move(*lines));
    }
  }
  return Done{};
}

Result<Lines> read_lines(const std::string& path, const std::string& base, int depth) {
  const auto text = read_file(path, kMaxConfigFile);
  if (!text) return text.error();
  Lines lines;
  int number = 0;
  for (auto rest : split_lines(*text)) {
    ++number;
    rest = trim(rest);
    if (rest.empty() || rest.front() == '#') continue;
    const auto keyword = rest.substr(0, rest.find_first_of(" \t="));
    rest = trim(rest.substr(keyword.size()));
    if (rest.starts_with('=')) rest = trim(rest.substr(1));
    const std::string place = fmt::format("{}:{}", path, number);
    // Unknown keywords are skipped. Skipping a Host line that has a byte order mark would apply its settings to all
    // hosts.
    if (std::ranges::any_of(keyword, [](unsigned char byte) { return byte < ' ' || byte > '~'; }))
      return Error{place + ": the keyword is not ASCII; save the file as UTF-8 without a byte order mark"};
    auto arguments = split_arguments(rest);
    if (!arguments) return Error{fmt::format("{}: {}", place, arguments.error().message)};
    if (arguments->empty()) return Error{fmt::format("{}: {} has no value", place, keyword)};
    lines.push_back({lowercase(keyword), std::move(*arguments), std::string(rest), place});
    if (lines.back().keyword != "include") continue;
    if (const auto read = read_included(lines.back(), base, depth); !read) return read.error();
  }
  return lines;
}

}  // namespace

Result<Config> Config::load(const std::string& path) {
  const std::string own = local_user().home + "/.ssh";
  std::vector<std::pair<std::string, std::string>> sources = {{own + "/config", own},
                                                              {"/etc/ssh/ssh_config", "/etc/ssh"}};
  std::erase_if(sources, [&](const auto& source) { return !path.empty() || access(source.first.c_str(), F_OK) != 0; });
  if (!path.empty() && path != "none") sources.emplace_back(path, own);
  Config config;
  for (const auto& [file, base] : sources) {
    auto lines = read_lines(file, base, 0);
    if (!lines) return lines.error();
    config.files_.push_back(std::move(*lines));
  }
  return config;
}

// Like ssh, this reads the password database and not $HOME.
const LocalUser& local_user() {
  static const LocalUser user = [] {
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 16384> buffer{};
    getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
    return found != nullptr ? LocalUser{entry.pw_name, entry.pw_dir}
                            : LocalUser{environment_value("USER"), environment_value("HOME")};
  }();
  return user;
}

}  // namespace starctl::ssh

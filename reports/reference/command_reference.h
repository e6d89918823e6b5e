#pragma once

#include <list>
#include <string>
#include <vector>

namespace starctl {

struct FlagReference {
  std::string names;        // "-i,--inventory", or the name of a positional argument
  std::string placeholder;  // empty if the flag takes no value
  std::string help;
  auto operator<=>(const FlagReference&) const = default;

  bool is_flag() const { return names.starts_with('-'); }
};

// A command's help, from which the manual and the shell completions are generated.
struct CommandReference {
  std::string path;  // "starctl probe rdma"
  std::string description{};
  std::string example{};
  std::vector<FlagReference> flags{};
  std::list<CommandReference> commands{};

  std::string name() const { return path.substr(path.rfind(' ') + 1); }

  std::vector<const CommandReference*> all() const {
    std::vector<const CommandReference*> found = {this};
    for (const CommandReference& command : commands) {
      const auto below = command.all();
      found.insert(found.end(), below.begin(), below.end());
    }
    return found;
  }
};

std::string reference_as_man_page(const CommandReference& program, const std::string& version);
std::string reference_as_markdown(const CommandReference& program);
std::string bash_completion(const CommandReference& program);
std::string zsh_completion(const CommandReference& program);

}  // namespace starctl

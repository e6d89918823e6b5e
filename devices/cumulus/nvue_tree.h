#pragma once

#include <nlohmann/json.hpp>

#include "devices/switches/api_settings.h"

namespace starctl::configure {

using NvuePath = std::vector<std::string>;

// NVUE's configuration, without its defaults. A command is a JSON patch of its root, in which null unsets a value.
class NvueTree : public ConfigurationCopy {
 public:
  static Result<NvueTree> parse(std::string_view text);

  const nlohmann::json& at(const NvuePath& path) const;  // null if there is nothing
  bool has(const NvuePath& path) const;
  std::optional<std::string> text_at(const NvuePath& path) const;
  std::vector<std::string> keys_at(const NvuePath& path) const;

  // Gives the setting its command and its undo. Each of `containers` that the patch creates is removed by the undo.
  Setting write(Setting setting, const nlohmann::json& patch, const std::vector<NvuePath>& containers = {}) const;

  // The patches that carry out the commands. One patch must not both set and unset a resource, so there may be two.
  Result<std::vector<std::string>> patches_for(const std::vector<std::string>& commands) const;

  bool holds(const std::string& command) const override;
  std::vector<std::string> dependents_of(const Setting& made) const override;
  std::vector<std::pair<IpAddress, std::string>> next_hops() const override;
  void undo(const Setting& made) override;

 private:
  nlohmann::json root_;
};

// The patch that puts the value at the path.
nlohmann::json nvue_patch(const NvuePath& path, nlohmann::json value);

// The settings as a file for `nv config patch`.
std::string nvue_yaml(const std::vector<Setting>& settings);

}  // namespace starctl::configure

#pragma once

#include "devices/switches/switch_os.h"

namespace starctl {

// eAPI is the JSON-RPC interface of Arista's EOS.

constexpr std::uint16_t kEapiPort = 443;
constexpr const char* kEapiPath = "/command-api";

enum class EapiFormat : std::uint8_t { json, text };

// EOS stops at the first command that fails.
std::string eapi_request(const std::vector<std::string>& commands, EapiFormat format = EapiFormat::json);

// The result of the last command of the request that is stored under this name.
Result<FactTree> eapi_result_of(const std::vector<Captured>& items, std::string_view command);

// Runs the commands, and returns the result of the last one. The error says which command EOS refused, and why.
Result<FactTree> run_eapi(SwitchApi& api, const std::vector<std::string>& commands, EapiFormat format);

}  // namespace starctl

#pragma once

#include <cstdint>
#include <string_view>

namespace starctl {

// What a name such as DB_PASSWORD, --api-key or authToken says about its value.
enum class Secrecy : std::uint8_t {
  none,
  possible,  // "key" and "signature" also name much else, so the value must look like a secret
  likely,    // anything but a small number, as in "time per token: 12"
  password,  // anything
  header,    // several words, as in "Authorization: Basic ..."
};

Secrecy secrecy_of(std::string_view name);

// Every name with any secrecy holds a match of this expression.
constexpr const char* kSecretNameStems = "(?i)pass|pw|secret|token|key|auth|cred|cookie|sig|psk|_pat|session|community";

}  // namespace starctl

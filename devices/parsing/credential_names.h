#pragma once

#include <cstdint>
#include <string_view>

namespace starctl {

// What a name such as DB_PASSWORD, --api-key or authToken says about its value.
enum class Secrecy : std::uint8_t {
  none,
  possible,  // "key" and "signature" have other uses too, so the value must also look like a secret
  likely,    // any value is a secret except a small number, as in "time per token: 12"
  password,  // any value is a secret
  header,    // the secret may be several words, as in "Authorization: Basic ..."
};

Secrecy secrecy_of(std::string_view name);

// Every name whose secrecy is not `none` contains a match of this expression.
constexpr const char* kSecretNameStems = "(?i)pass|pw|secret|token|key|auth|cred|cookie|sig|psk|_pat|session|community";

}  // namespace starctl

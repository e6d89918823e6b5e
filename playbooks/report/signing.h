#pragma once

#include <string>

#include "core/result.h"

namespace starctl {

constexpr const char* kSignatureNamespace = "file";  // as in `ssh-keygen -Y verify -n file`

// Has ssh-keygen write FILE.sig. It may ask for the key's passphrase, or use the SSH agent if `key` is a public key.
Outcome sign_file(const std::string& file, const std::string& key);

}  // namespace starctl

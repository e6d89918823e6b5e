#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

// OpenSSL, over strings of bytes.
namespace starctl {

std::string sha1(std::string_view bytes);
std::string sha256(std::string_view bytes);
Result<std::string> sha256_of_files(const std::vector<std::string>& paths);  // as if they were one
std::string hmac_sha1(std::string_view key, std::string_view bytes);

std::string to_base64(std::string_view bytes);
std::string from_base64(std::string_view text);  // empty where it is not base64

}  // namespace starctl

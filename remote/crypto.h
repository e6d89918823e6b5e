#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

// OpenSSL, over strings of bytes.
namespace starctl {

// For bytes that come in pieces.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);
std::string hmac_sha1(std::string_view key, std::string_view bytes);

std::string to_base64(std::string_view bytes);
std::string from_base64(std::string_view text);  // empty where it is not base64

}  // namespace starctl

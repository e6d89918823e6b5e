#include "devices/transport/crypto.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>
#include <fstream>
#include <memory>

#include "core/text.h"

namespace starctl {
namespace {

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* space_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string digest_of(std::string_view bytes, decltype(&SHA1) hash, std::size_t size) {
  std::string digest(size, '\0');
  hash(bytes_of(bytes), bytes.size(), space_in(digest));
  return digest;
}

}  // namespace

std::string sha1(std::string_view bytes) { return digest_of(bytes, SHA1, SHA_DIGEST_LENGTH); }
std::string sha256(std::string_view bytes) { return digest_of(bytes, SHA256, SHA256_DIGEST_LENGTH); }

Result<std::string> sha256_of_files(const std::vector<std::string>& paths) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!context || EVP_DigestInit(context.get(), EVP_sha256()) != 1) return Error{"OpenSSL offers no SHA-256"};
  std::array<char, 65536> buffer{};
  for (const auto& path : paths) {
    std::ifstream file(path, std::ios::binary);
    while (file.read(buffer.data(), buffer.size()).gcount() > 0)
      EVP_DigestUpdate(context.get(), buffer.data(), static_cast<std::size_t>(file.gcount()));
    if (!file.eof() || file.bad()) return Error{fmt::format("cannot read {}: {}", path, errno_text(errno))};
  }
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(context.get(), space_in(digest), nullptr);
  return digest;
}

std::string hmac_sha1(std::string_view key, std::string_view bytes) {
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha1(), key.data(), static_cast<int>(key.size()), bytes_of(bytes), bytes.size(), space_in(digest), nullptr);
  return digest;
}

std::string to_base64(std::string_view bytes) {
  std::string text(bytes.size() / 3 * 4 + 5, '\0');
  text.resize(EVP_EncodeBlock(space_in(text), bytes_of(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(space_in(bytes), bytes_of(text), static_cast<int>(text.size()));
  const int padding = (text.ends_with('=') ? 1 : 0) + (text.ends_with("==") ? 1 : 0);
  bytes.resize(size > padding ? size - padding : 0);
  return bytes;
}

}  // namespace starctl

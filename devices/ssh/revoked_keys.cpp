#include "devices/ssh/revoked_keys.h"

#include <map>

#include "core/os/files.h"
#include "core/text.h"
#include "devices/transport/crypto.h"

namespace starctl::ssh {
namespace {

constexpr Bytes kLargestRevocationFile{std::uint64_t{128} << 20U};

// From OpenSSH's PROTOCOL.krl.
constexpr std::string_view kKrlMagic{"SSHKRL\n\0", 8};
enum class KrlSection : std::uint8_t {
  certificates = 1,
  keys = 2,
  sha1_fingerprints = 3,
  signature = 4,
  sha256_fingerprints = 5,
  extension = 255
};

// SSH's wire format (RFC 4251). Past the end everything is empty, and `is_broken` says so.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t size) {
    is_broken_ = is_broken_ || size > rest_.size();
    const auto taken = is_broken_ ? std::string_view() : rest_.substr(0, size);
    rest_.remove_prefix(is_broken_ ? rest_.size() : size);
    return taken;
  }
  std::uint32_t number(std::size_t size) {
    std::uint32_t value = 0;
    for (const char byte : take(size)) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  }
  std::string_view string() { return take(number(4)); }

  std::string_view rest() const { return rest_; }
  bool is_broken() const { return is_broken_; }

 private:
  std::string_view rest_;
  bool is_broken_ = false;
};

// Returns the public key of the key or certificate on this line, or an empty string if there is none.
std::string key_on_line(std::string_view line) {
  constexpr std::string_view kCertificate = "-cert-v01@openssh.com";
  static const std::map<std::string, int, std::less<>> fields_of_type = {{"ssh-ed25519", 1},
                                                                         {"ssh-rsa", 2},
                                                                         {"ssh-dss", 4},
                                                                         {"ecdsa-sha2-nistp256", 2},
                                                                         {"ecdsa-sha2-nistp384", 2},
                                                                         {"ecdsa-sha2-nistp521", 2},
                                                                         {"sk-ssh-ed25519@openssh.com", 2},
                                                                         {"sk-ecdsa-sha2-nistp256@openssh.com", 3}};
  const auto words = split_words(line);
  const std::string blob = words.size() < 2 ? "" : from_base64(words[1]);
  WireReader reader(blob);
  const std::string_view written = reader.string();
  if (written.empty() || written != words[0]) return "";
  const bool is_certificate = written.ends_with(kCertificate);
  const std::string type = replace_all(written, kCertificate, written.starts_with("sk-") ? "@openssh.com" : "");
  if (!fields_of_type.contains(type)) return "";
  if (is_certificate) reader.string();  // its nonce
  const std::string_view fields = reader.rest();
  for (int i = 0; i < fields_of_type.at(type); ++i) reader.string();
  if (reader.is_broken() || reader.rest().empty() == is_certificate) return "";
  return fmt::format("{}{}{}{}", std::string(3, '\0'), static_cast<char>(type.size()), type,
                     fields.substr(0, fields.size() - reader.rest().size()));
}

// Reads all strings of a section. Each must be `size` bytes long, unless `size` is 0.
bool read_strings(WireReader section, std::size_t size, std::unordered_set<std::string>& into) {
  while (!section.rest().empty()) {
    const auto each = section.string();
    if (section.is_broken() || (size != 0 && each.size() != size)) return false;
    into.emplace(each);
  }
  return true;
}

}  // namespace

Error revoked_host_key() {
  return {"its host key is revoked by RevokedHostKeys", "Give the host a new key.", ErrorKind::host_key};
}

Error unreadable_revoked_keys(std::string_view cause) {
  return {fmt::format("no host key is trusted while RevokedHostKeys cannot be read: {}", cause),
          "Repair that file, or correct RevokedHostKeys in the SSH configuration.", ErrorKind::host_key};
}

RevokedKeys::RevokedKeys(const std::vector<std::string>& files) {
  for (const auto& file : files) {
    const auto bytes = read_file(file, kLargestRevocationFile);
    if (!bytes) {
      failure_ = unreadable_revoked_keys(bytes.error().message);
    } else if (const auto read = bytes->starts_with(kKrlMagic) ? read_krl(*bytes) : read_list(*bytes); !read) {
      failure_ = unreadable_revoked_keys(fmt::format("{}: {}", file, read.error().message));
    }
  }
}

Outcome RevokedKeys::read_list(std::string_view text) {
  std::size_t number = 0;
  for (const auto line : split_lines(text)) {
    ++number;
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    std::string key = key_on_line(line);
    if (key.empty()) return Error{fmt::format("line {} is not a public key", number)};
    keys_.insert(std::move(key));
  }
  return Done{};
}

Outcome RevokedKeys::read_krl(std::string_view bytes) {
  constexpr std::size_t kVersionDateAndFlags = 24;
  constexpr std::size_t kSha1Bytes = 20;
  constexpr std::size_t kSha256Bytes = 32;
  WireReader krl(bytes.substr(kKrlMagic.size()));
  if (krl.number(4) != 1) return Error{"the KRL is not of format 1"};
  krl.take(kVersionDateAndFlags);
  krl.string();  // reserved
  krl.string();  // the comment
  bool is_valid = true;
  while (is_valid && !krl.rest().empty()) {
    const auto type = static_cast<KrlSection>(krl.number(1));
    WireReader section(krl.string());
    switch (type) {
      case KrlSection::certificates:  // the built-in client asks hosts for plain keys only
        break;
      case KrlSection::keys:
        is_valid = read_strings(section, 0, keys_);
        break;
      case KrlSection::sha1_fingerprints:
        is_valid = read_strings(section, kSha1Bytes, fingerprints_);
        break;
      case KrlSection::sha256_fingerprints:
        is_valid = read_strings(section, kSha256Bytes, fingerprints_);
        break;
      case KrlSection::signature:  // OpenSSH skips it too
        krl.string();
        break;
      case KrlSection::extension:
        section.string();  // its name
        if (section.number(1) != 0) return Error{"the KRL has a critical extension that starctl does not know"};
        is_valid = !section.is_broken();
        break;
      default:
        return Error{"the KRL has a section that starctl does not know"};
    }
  }
  if (!is_valid || krl.is_broken()) return Error{"the KRL is damaged or truncated"};
  return Done{};
}

Outcome RevokedKeys::check(const HostKey& key) const {
  if (failure_) return *failure_;
  const std::string blob = from_base64(key.base64);
  if (keys_.contains(blob) || fingerprints_.contains(sha1(blob)) || fingerprints_.contains(sha256(blob)))
    return revoked_host_key();
  return Done{};
}

}  // namespace starctl::ssh

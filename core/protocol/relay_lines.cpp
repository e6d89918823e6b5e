#include "core/protocol/relay_lines.h"

#include "core/text.h"

namespace starctl {

std::string encode_relay_lines(std::string_view tag, RelayVerb verb, ChannelId channel, std::string_view bytes) {
  constexpr std::size_t kLongestLine = 900;
  const std::string head = fmt::format("{} {} {} ", tag, name_of(verb), static_cast<std::uint64_t>(channel));
  std::string lines = head;
  std::size_t start = 0;
  for (const char byte : bytes) {
    if (lines.size() - start >= kLongestLine) {
      start = lines.size() + 1;
      lines += '\n' + head;
    }
    if (byte == '\n' || byte == '\\') lines += '\\';
    lines += byte == '\n' ? 'n' : byte;
  }
  return lines + '\n';
}

std::optional<RelayLine> decode_relay_line(std::string_view tag, std::string_view line) {
  const auto next_word = [&] {
    const auto word = line.substr(0, line.find(' '));
    line.remove_prefix(std::min(word.size() + 1, line.size()));
    return word;
  };
  const auto verb = next_word() == tag ? parse_enum<RelayVerb>(next_word()) : std::nullopt;
  const auto channel = parse_number<std::uint64_t>(next_word());
  if (!verb || !channel) return std::nullopt;
  RelayLine decoded{*verb, ChannelId{*channel}};
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool is_escaped = line[i] == '\\' && i + 1 < line.size();
    i += is_escaped ? 1 : 0;
    decoded.bytes += is_escaped && line[i] == 'n' ? '\n' : line[i];
  }
  return decoded;
}

// A block is one byte with the secret's length, then the secret, then zeros. All of it is XORed with the pad.
std::string encrypt_block(std::string_view secret, std::string_view pad) {
  std::string block = fmt::format("{}{}", static_cast<char>(secret.size()), secret);
  block.resize(pad.size());
  for (std::size_t i = 0; i < block.size(); ++i) block[i] = static_cast<char>(block[i] ^ pad[i]);
  return block;
}

std::string decrypt_block(std::string_view block, std::string_view pad) {
  if (block.size() != kPadBytes || pad.size() != kPadBytes) return "";
  std::string plain(block);
  for (std::size_t i = 0; i < plain.size(); ++i) plain[i] = static_cast<char>(plain[i] ^ pad[i]);
  return plain.substr(1, static_cast<unsigned char>(plain[0]));
}

}  // namespace starctl

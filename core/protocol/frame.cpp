#include "core/protocol/frame.h"

#include <type_traits>

#include "core/text.h"

namespace starctl {
namespace {

// Visits the members of a message in wire order. A type that is also stored in run directories lists them with their
// JSON names, in `fields`. A type that only crosses the wire lists them in `on_wire`.
template <class T>
void for_each_member(T& value, const auto& visit) {
  if constexpr (requires { T::on_wire(value); }) {
    std::apply([&](auto&... members) { (visit(members), ...); }, T::on_wire(value));
  } else if constexpr (!std::is_empty_v<T>) {
    T::fields(value, [&](const char* /*name*/, auto& member) { visit(member); });
  }
}

template <class T>
concept Struct = std::is_class_v<T>;

class Writer {
 public:
  template <std::integral T>
  void put(T value) {
    for (std::size_t i = 0; i < sizeof(T); ++i)
      bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * i));
  }
  template <class T>
  requires std::is_enum_v<T>
  void put(T value) { put(static_cast<std::underlying_type_t<T>>(value)); }
  template <class Period>
  void put(std::chrono::duration<std::int64_t, Period> value) {
    put(value.count());
  }
  void put(const IpAddress& value) {
    for (const std::uint8_t byte : value.bytes) put(byte);
  }
  void put(const std::string& value) {
    put(static_cast<std::uint32_t>(value.size()));
    bytes += value;
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(static_cast<std::uint32_t>(values.size()));
    for (const T& value : values) put(value);
  }
  template <Struct T>
  void put(const T& value) {
    for_each_member(value, [this](const auto& member) { this->put(member); });
  }

  std::string bytes;
};

// Reading past the end gives zeros and marks the reader as failed, so callers check once.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}
  bool read_exactly_all() const { return !failed_ && rest_.empty(); }

  template <std::integral T>
  void get(T& value) {
    std::uint64_t bits = 0;
    const auto bytes = take(sizeof(T));
    for (std::size_t i = 0; i < bytes.size(); ++i)
      bits |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
    value = static_cast<T>(bits);
  }
  template <class T>
  requires std::is_enum_v<T>
  void get(T& value) {
    const auto number = next<std::underlying_type_t<T>>();
    if constexpr (NamedEnum<T>) failed_ = failed_ || number >= enum_names(T{}).size();
    value = static_cast<T>(number);
  }
  template <class Period>
  void get(std::chrono::duration<std::int64_t, Period>& value) {
    value = std::chrono::duration<std::int64_t, Period>(next<std::int64_t>());
  }
  void get(IpAddress& value) {
    for (std::uint8_t& byte : value.bytes) get(byte);
  }
  void get(std::string& value) { value = take(next<std::uint32_t>()); }
  template <class T>
  void get(std::optional<T>& value) {
    if (next<bool>()) value = next<T>();
  }
  template <class T>
  void get(std::vector<T>& values) {
    for (auto left = next<std::uint32_t>(); left > 0 && !failed_; --left) values.push_back(next<T>());
  }
  template <Struct T>
  void get(T& value) {
    for_each_member(value, [this](auto& member) { this->get(member); });
  }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  std::string_view take(std::size_t size) {
    failed_ = failed_ || size > rest_.size();
    if (failed_) return {};
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
  bool failed_ = false;
};

// Returns false if Message has no such type.
template <std::size_t Index = 0>
bool read_message(Reader& reader, std::size_t type, Message& message) {
  if constexpr (Index < std::variant_size_v<Message>) {
    if (type != Index) return read_message<Index + 1>(reader, type, message);
    reader.get(message.emplace<Index>());
  }
  return Index < std::variant_size_v<Message>;
}

constexpr std::size_t kLengthBytes = sizeof(std::uint32_t);

}  // namespace

std::string encode_frame(const Frame& frame) {
  Writer body;
  body.put(frame.agent);
  body.put(frame.request);
  body.put(static_cast<std::uint16_t>(frame.message.index()));
  std::visit([&](const auto& message) { body.put(message); }, frame.message);
  Writer framed;
  framed.put(body.bytes);
  return std::move(framed.bytes);
}

void FrameDecoder::feed(std::string_view bytes) {
  buffer_.erase(0, std::exchange(consumed_, 0));
  buffer_ += bytes;
}

Result<std::optional<Frame>> FrameDecoder::next() {
  const auto waiting = std::string_view(buffer_).substr(consumed_);
  if (waiting.empty()) {
    std::string().swap(buffer_);  // frees memory, or thousands of idle connections would each keep their largest frame
    consumed_ = 0;
  }
  if (waiting.size() < kLengthBytes) return std::optional<Frame>();
  const std::size_t length = Reader(waiting).next<std::uint32_t>();
  if (length > kMaxFrameBytes) {
    return Error{fmt::format("a frame of {} is over the limit of {}", to_string(Bytes{length}),
                             to_string(Bytes{kMaxFrameBytes}))};
  }
  if (waiting.size() < kLengthBytes + length) return std::optional<Frame>();
  consumed_ += kLengthBytes + length;

  Reader reader(waiting.substr(kLengthBytes, length));
  Frame frame;
  reader.get(frame.agent);
  reader.get(frame.request);
  const auto type = reader.next<std::uint16_t>();
  if (!read_message(reader, type, frame.message) || !reader.read_exactly_all()) {
    return Error{fmt::format("a frame of type {} is malformed", type)};
  }
  return std::optional(std::move(frame));
}

}  // namespace starctl

#include "diagnose/logs/pickle.h"

#include <nlohmann/json.hpp>

#include <bit>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "core/escape.h"
#include "core/text.h"

namespace starctl {

namespace {

constexpr int kDeepestPickle = 32;
constexpr std::size_t kMostPickledValues = 4'000'000;
constexpr std::size_t kMostUnfoldedBytes = std::size_t{128} << 20U;

// Values are referred to by index, because pickle's memo lets one value appear in many places.
class Unpickler {
 public:
  Unpickler(std::string_view bytes, std::string_view skipped) : whole_(bytes), rest_(bytes), skipped_(skipped) {}

  nlohmann::json read() {
    for (char code = take(1)[0]; code != '.'; code = take(1)[0]) {
      if (!read_value(code) && !read_bookkeeping(code))
        throw std::invalid_argument(fmt::format("it contains more than plain data (opcode 0x{})", to_hex({&code, 1})));
    }
    return unfold(pop(), 0);
  }

  std::size_t place() const { return whole_.size() - rest_.size(); }

 private:
  enum class Shape : std::uint8_t { scalar, list, map };
  struct Value {
    Shape shape = Shape::scalar;
    nlohmann::json scalar{};
    std::vector<std::size_t> items{};  // a map's keys and values in turn
  };

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw std::invalid_argument("it is cut short");
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t take_number(std::size_t bytes) {
    std::uint64_t number = 0;
    const auto taken = take(bytes);
    for (std::size_t i = std::min<std::size_t>(bytes, 8); i-- > 0;)
      number = number << 8U | static_cast<unsigned char>(taken[i]);
    return number;
  }

  std::int64_t take_signed(std::size_t bytes) {
    const std::size_t unused = bytes == 0 || bytes >= 8 ? 0 : 64 - 8 * bytes;
    return static_cast<std::int64_t>(take_number(bytes) << unused) >> unused;
  }

  bool push(Value value) {
    if (values_.size() >= kMostPickledValues) throw std::invalid_argument("it contains too many values");
    stack_.push_back(values_.size());
    values_.push_back(std::move(value));
    return true;
  }
  bool push_scalar(nlohmann::json scalar) { return push({Shape::scalar, std::move(scalar)}); }

  std::vector<std::size_t> pop_last(std::size_t count) {
    if (count > stack_.size()) throw std::invalid_argument("it is damaged");
    std::vector<std::size_t> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }
  std::size_t pop() { return pop_last(1).front(); }
  std::size_t top() { return stack_.emplace_back(pop()); }

  std::vector<std::size_t> pop_to_mark() {
    if (marks_.empty()) throw std::invalid_argument("it is damaged");
    const std::size_t mark = marks_.back();
    marks_.pop_back();
    return pop_last(stack_.size() - mark);
  }

  bool extend(const std::vector<std::size_t>& items) {
    auto& own = values_[top()].items;
    own.insert(own.end(), items.begin(), items.end());
    return true;
  }

  bool read_value(char code) {  // the opcodes are listed in Python's pickletools.py
    switch (code) {
      case 'N':
        return push_scalar(nullptr);
      case '\x88':
      case '\x89':
        return push_scalar(code == '\x88');
      case 'K':
        return push_scalar(take_number(1));
      case 'M':
        return push_scalar(take_number(2));
      case 'J':
        return push_scalar(take_signed(4));
      case '\x8a':
        return push_scalar(take_signed(take_number(1)));
      case 'G':
        return push_scalar(std::bit_cast<double>(__builtin_bswap64(take_number(8))));
      case 'U':
      case 'C':
      case '\x8c':
        return push_scalar(take(take_number(1)));
      case 'T':
      case 'B':
      case 'X':
        return push_scalar(take(take_number(4)));
      case '\x8d':
        return push_scalar(take(take_number(8)));
      case '}':
        return push({Shape::map});
      case ']':
      case ')':
        return push({Shape::list});
      case 't':
      case 'l':
        return push({Shape::list, {}, pop_to_mark()});
      case 'd':
        return push({Shape::map, {}, pop_to_mark()});
      case '\x85':
      case '\x86':
      case '\x87':  // tuples of one, two and three items
        return push({Shape::list, {}, pop_last(code - '\x84')});
      case 'a':
        return extend(pop_last(1));
      case 's':
        return extend(pop_last(2));
      case 'e':
      case 'u':
        return extend(pop_to_mark());
      default:
        return false;
    }
  }

  bool read_bookkeeping(char code) {
    if (code == '\x80' || code == '\x95') {  // the protocol, and a frame's length
      take(code == '\x80' ? 1 : 8);
    } else if (code == '(') {
      marks_.push_back(stack_.size());
    } else if (code == 'q' || code == 'r' || code == '\x94') {
      const std::uint64_t key = code == '\x94' ? memo_.size() : take_number(code == 'q' ? 1 : 4);
      memo_[key] = top();
    } else if (code == 'h' || code == 'j') {
      const auto found = memo_.find(take_number(code == 'h' ? 1 : 4));
      if (found == memo_.end()) throw std::invalid_argument("it is damaged");
      stack_.push_back(found->second);
    } else {
      return false;
    }
    return true;
  }

  nlohmann::json unfold(std::size_t number, int depth) {
    const Value& value = values_[number];
    unfolded_ +=
        2 * sizeof(nlohmann::json) + (value.scalar.is_string() ? value.scalar.get_ref<const std::string&>().size() : 0);
    if (depth > kDeepestPickle || unfolded_ > kMostUnfoldedBytes)
      throw std::invalid_argument("it is nested too deeply, or too large");
    if (value.shape == Shape::scalar) return value.scalar;
    nlohmann::json json = value.shape == Shape::list ? nlohmann::json::array() : nlohmann::json::object();
    for (std::size_t i = 0; value.shape == Shape::list && i < value.items.size(); ++i)
      json.push_back(unfold(value.items[i], depth + 1));
    for (std::size_t i = 0; value.shape == Shape::map && i + 1 < value.items.size(); i += 2) {
      const nlohmann::json key = unfold(value.items[i], depth + 1);
      const std::string name =
          key.is_string() ? key.get<std::string>() : key.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
      if (name != skipped_) json[name] = unfold(value.items[i + 1], depth + 1);
    }
    return json;
  }

  std::string_view whole_;
  std::string_view rest_;
  std::string_view skipped_;
  std::vector<Value> values_;
  std::vector<std::size_t> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, std::size_t> memo_;
  std::size_t unfolded_ = 0;
};

}  // namespace

bool starts_like_a_pickle(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5;
}

Result<nlohmann::json> read_pickle(std::string_view bytes, std::string_view skipped) {
  Unpickler reader(bytes, skipped);
  try {
    return Result<nlohmann::json>(reader.read());
  } catch (const std::invalid_argument& failure) {
    return Error{fmt::format("the pickle is refused at byte {}: {}", reader.place(), failure.what())};
  }
}

}  // namespace starctl

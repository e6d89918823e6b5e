#include "core/formats/json_tree.h"

#include <nlohmann/json.hpp>

#include "core/text.h"

namespace starctl {
namespace {

using Json = nlohmann::json;
using Shape = FactTree::Shape;

class TreeBuilder final : public Json::json_sax_t {
 public:
  FactTree root;
  std::string mistake;

  bool null() override { return put(Shape::nothing, ""); }
  bool boolean(bool value) override { return put(Shape::literal, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return put(Shape::literal, fmt::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return put(Shape::literal, fmt::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return put(Shape::literal, text); }
  bool string(string_t& text) override { return put(Shape::text, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return put(Shape::map, ""); }
  bool start_array(std::size_t /*size*/) override { return put(Shape::list, ""); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& text) override {
    key_ = text;
    return true;
  }
  bool parse_error(std::size_t byte, const std::string& /*token*/, const Json::exception& /*error*/) override {
    mistake = fmt::format("its JSON is truncated or damaged at byte {}", byte);
    return false;
  }

 private:
  bool put(Shape shape, const std::string& text) {
    constexpr std::size_t kDeepest = 64;
    constexpr std::size_t kMostValues = 4'000'000;
    if (++values_ > kMostValues) mistake = "its JSON is over the limit of " + counted(kMostValues, "value");
    FactTree& node = open_.empty() ? root : open_.back()->add(std::exchange(key_, ""));
    node.shape = shape;
    node.text = text;
    if (shape == Shape::map || shape == Shape::list) open_.push_back(&node);
    if (open_.size() > kDeepest) mistake = "its JSON is nested too deeply";
    return mistake.empty();
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  std::vector<FactTree*> open_;
  std::string key_;
  std::size_t values_ = 0;
};

}  // namespace

Result<FactTree> parse_json_tree(std::string_view text) {
  if (!trim(text).starts_with('[')) text.remove_prefix(std::min(text.find('{'), text.size()));
  TreeBuilder builder;
  if (!Json::sax_parse(text.begin(), text.end(), &builder, Json::input_format_t::json, false))
    return Error{builder.mistake};
  return std::move(builder.root);
}

}  // namespace starctl

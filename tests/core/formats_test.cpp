#include "core/dates.h"
#include "core/formats/decode_text.h"
#include "core/formats/yaml_tree.h"
#include "core/formats/yaml_writer.h"
#include "core/text.h"
#include "tests/support/results.h"

namespace starctl {

namespace {

std::string utf16_bytes(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

TEST(DecodeText, AFileThatEndsInTheMiddleOfACharacterIsRefused) {
  const std::u16string_view wide = u"\uFEFFa_device,a_port\n";
  const std::string_view bytes(reinterpret_cast<const char*>(wide.data()), wide.size() * 2);
  EXPECT_EQ(must(decode_text(bytes)), "a_device,a_port\n");
  EXPECT_THAT(error_of(decode_text(bytes.substr(0, bytes.size() - 1))), testing::HasSubstr("truncated"));
}

TEST(DecodeText, OneAccentedLetterSurvivesInShortAndLongFiles) {
  std::string english;
  for (int i = 0; i < 2000; ++i) english += "the connection to the host is in the rack\n";
  for (const std::string& before : {std::string(), std::string("1,2,3\n"), english}) {
    for (const std::string after : {"", "\n"}) {
      const std::string expected = fmt::format("{}café{}", before, after);
      for (const std::string& bytes : {expected, "\uFEFF" + expected, fmt::format("{}caf\xE9{}", before, after)})
        EXPECT_EQ(must(decode_text(bytes)), expected);
    }
  }
  EXPECT_EQ(must(decode_text("5 \x80\r\n")), "5 €\n");
}

TEST(DecodeText, ReadsUtf16InBothOrdersWithOrWithoutAMark) {
  for (const bool big_endian : {false, true}) {
    for (const auto* text : {u"\uFEFFname: büro 机房 😀\r\n", u"name: büro 机房 😀\r\n"})
      EXPECT_EQ(must(decode_text(utf16_bytes(text, big_endian))), "name: büro 机房 😀\n");
  }
}

TEST(DecodeText, APieceMayEndInsideACharacter) {
  const std::string bytes = utf16_bytes(u"rank 3: é😀机\n", false);
  TextDecoder decoder(bytes, "UTF-8");
  std::string text;
  for (const char byte : bytes) text += decoder.decode({&byte, 1});
  EXPECT_EQ(text, "rank 3: é😀机\n");
}

TEST(DecodeText, NulsAreRefusedUnlessIgnored) {
  const std::string bytes = fmt::format("café\n{}end\n", std::string(100, '\0'));
  EXPECT_THAT(error_of(decode_text(bytes)), testing::HasSubstr("NUL bytes"));
  EXPECT_EQ(must(decode_text(bytes, {.ignore_nuls = true})), "café\nend\n");
}

TEST(YamlWriter, TextReadsBackTheSame) {
  for (const std::string text : {"no", "1e3", "0123", "a: b", "~",    "null",     "NULL",
                                 "",   " a ", "a,b",  "a:",   "a\rb", "a\nb\n",   "\t",
                                 "#",  "- a", "*a",   "---",  "\"\\", "é\u00A0😀", "\x04\x7F"}) {
    YAML::Emitter out;
    emit_entry(out << YAML::BeginMap, text, text);
    emit_list(out, "list", {text, text});
    const YamlNode root = must(parse_yaml("a.yaml", yaml_document(out << YAML::EndMap)));
    EXPECT_EQ(root.children.at(0).key, text);
    EXPECT_EQ(root.children.at(0).text, text);
    EXPECT_EQ(root.children.at(1).children.at(1).text, text);
  }
}

TEST(Dates, ATimeIsReadExactlyOrNotAtAll) {
  const auto noon = *parse_date("2026-12-25") + std::chrono::hours(12);
  for (const char* text : {"2026-12-25T12:00:00", "2026-12-25 12:00:00.5Z", "2026-12-25T17:30:00+05:30",
                           "2026-12-25T10:00:00-0200", "2026-12-25T14:00:00+02"})
    EXPECT_TRUE(parse_time(text) == noon) << text;
  for (const char* text : {"2026-12-25Txx:00:00", "2026-12-25T24:00:00", "2026-12-25T12:60:00", "2026-12-25T12:00",
                           "2026-12-25T12:00:00+xx:00"})
    EXPECT_FALSE(parse_time(text)) << text;
}

}  // namespace

}  // namespace starctl

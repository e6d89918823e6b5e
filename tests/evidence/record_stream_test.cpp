#include "evidence/record_stream.h"

#include <sstream>

#include "core/text.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

Result<StreamEnd> decode(const std::string& bytes, std::vector<Record>& records) {
  std::istringstream stream(bytes);
  return decode_records(stream, [&](Record record) -> Outcome {
    records.push_back(std::move(record));
    return Done{};
  });
}

TEST(RecordStream, KeepsEveryByteThatAHostPrinted) {
  std::string raw;
  for (int i = 0; i < 300'000; ++i) raw += static_cast<char>(i * 7);
  RecordEncoder encoder;
  std::string bytes = encoder.add(
      Capture{"h1",
              {{.name = "x", .end = CaptureEnd::timed_out, .exit_status = -1, .out = raw, .files = {{"/a", "é\n"}}}}},
      {});
  bytes += encoder.finish();

  std::vector<Record> records;
  ASSERT_EQ(must(decode(bytes, records)), StreamEnd::whole);
  const Captured& item = std::get<Capture>(records.at(0)).items.at(0);
  EXPECT_TRUE(item.out == raw);
  EXPECT_EQ(item.end, CaptureEnd::timed_out);
  EXPECT_EQ(item.exit_status, -1);
  EXPECT_EQ(item.files.at(0).content, "é\n");
}

TEST(RecordStream, CutAnywhereItGivesWhatWasFlushedAndSaysItIsCut) {
  RecordEncoder encoder;
  std::string bytes;
  std::vector<std::size_t> flushed_at;
  for (const char* host : {"h1", "h2", "h3"}) {
    bytes += encoder.add(Contact{host}, {});
    bytes += encoder.flush();
    flushed_at.push_back(bytes.size());
  }
  bytes += encoder.finish();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    std::vector<Record> records;
    ASSERT_EQ(must(decode(bytes.substr(0, size), records)), StreamEnd::cut_short) << size;
    ASSERT_EQ(std::ssize(records), std::upper_bound(flushed_at.begin(), flushed_at.end(), size) - flushed_at.begin())
        << size;
  }
}

TEST(RecordStream, AChangedByteIsNoticed) {
  RecordEncoder encoder;
  std::string bytes = encoder.add(Contact{"h1"}, {});
  bytes += encoder.finish();
  bytes.at(bytes.find("h1") + 1) = '2';
  std::vector<Record> records;
  EXPECT_THAT(error_of(decode(bytes, records)), HasSubstr("damaged"));
}

TEST(RecordJson, ARunOfFormat5GetsThePurposeOfItsCommand) {
  const auto purpose_of = [](const std::string& command) {
    const Manifest old = must(manifest_from_json(fmt::format(R"({{"format": 5, "command": "{}"}})", command)));
    // Once it has been written again, the command's name no longer decides.
    const RunPurpose purpose =
        must(manifest_from_json(manifest_to_json({.command = "other", .purpose = old.purpose}))).purpose;
    std::vector<std::string> set;
    RunPurpose::fields(purpose, [&](const char* name, bool is_set) {
      if (is_set) set.emplace_back(name);
    });
    return join(set, " ");
  };
  EXPECT_EQ(purpose_of("validate"), "is_validation");
  EXPECT_EQ(purpose_of("diagnose"), "gives_verdict");
  EXPECT_EQ(purpose_of("inventory-diff"), "");
  EXPECT_EQ(purpose_of("probe-rdma"), "needs_measurement");
  EXPECT_EQ(purpose_of("probe-links"), "needs_measurement lists_links");
  EXPECT_EQ(purpose_of("probe-prbs"), "needs_measurement only_tests_bit_errors");
}

TEST(RecordJson, RefusesWhatItCannotUnderstand) {
  EXPECT_THAT(error_of(record_from_json(R"({"type": "hologram"})")), HasSubstr("needs a newer starctl"));
  EXPECT_THAT(error_of(record_from_json(R"({"type": "count", "sent": "many"})")), HasSubstr("damaged"));
  EXPECT_THAT(error_of(record_from_json(R"({"type": "capture", "asked_us": 1e27})")), HasSubstr("out of range"));
  for (const char* member : {R"("bytes": 65536)", R"("round": -1)", R"("flow": 4294967296)"})
    EXPECT_THAT(error_of(record_from_json(fmt::format(R"({{"type": "count", {}}})", member))),
                HasSubstr("out of range"));
  EXPECT_TRUE(record_from_json(R"({"type": "count", "bytes": 65535, "flow": 4294967295})"));
  EXPECT_THAT(error_of(manifest_from_json(R"({"format": 99})")), HasSubstr("run format 99 needs a newer starctl"));
}

}  // namespace
}  // namespace starctl

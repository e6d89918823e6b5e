#pragma once

#include <functional>
#include <iosfwd>
#include <memory>

#include "evidence/record_json.h"

struct ZSTD_CCtx_s;

// Records as JSON lines in one zstd stream. One stream lets a host's evidence compress against its siblings'.
namespace starctl {

// Each call returns the bytes to append. Whatever was appended before a `flush` reads back, even if nothing follows.
class RecordEncoder {
 public:
  RecordEncoder();
  std::string add(const Record& record, RecordTime time);
  std::string flush();
  std::string finish();

 private:
  std::string compress(std::string_view text, int directive);

  std::shared_ptr<ZSTD_CCtx_s> context_;
};

enum class StreamEnd { whole, cut_short };

Result<StreamEnd> decode_records(std::istream& input, const std::function<Outcome(Record)>& handle,
                                 const StageRecordTypes& stage_types = {});

}  // namespace starctl

#pragma once

#include <functional>
#include <iosfwd>
#include <memory>

#include "evidence/record_json.h"

struct ZSTD_CCtx_s;

// Records are stored as JSON lines in one zstd stream, so that similar evidence from different hosts compresses well.
namespace starctl {

// Each call returns the bytes to append. All records before a `flush` are readable, even if `finish` is never called.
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

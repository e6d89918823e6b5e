#include "evidence/record_stream.h"

#include <zstd.h>

#include <istream>

#include "core/text.h"

namespace starctl {
namespace {

constexpr Bytes kMaxRecord{std::uint64_t{256} << 20U};

}  // namespace

RecordEncoder::RecordEncoder() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

std::string RecordEncoder::add(const Record& record, RecordTime time) {
  return compress(record_to_json(record, time), ZSTD_e_continue);
}
std::string RecordEncoder::flush() { return compress("", ZSTD_e_flush); }
std::string RecordEncoder::finish() { return compress("", ZSTD_e_end); }

std::string RecordEncoder::compress(std::string_view text, int directive) {
  std::string bytes;
  std::array<char, 8192> buffer{};
  ZSTD_inBuffer input{text.data(), text.size(), 0};
  for (bool more = true; more;) {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    const std::size_t pending =
        ZSTD_compressStream2(context_.get(), &output, &input, static_cast<ZSTD_EndDirective>(directive));
    if (ZSTD_isError(pending) != 0) throw std::runtime_error(ZSTD_getErrorName(pending));
    bytes.append(buffer.data(), output.pos);
    more = input.pos < input.size || (directive != ZSTD_e_continue && pending > 0);
  }
  return bytes;
}

Result<StreamEnd> decode_records(std::istream& input, const std::function<Outcome(Record)>& handle,
                                 const StageRecordTypes& stage_types) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::string packed(ZSTD_DStreamInSize(), '\0');
  std::string plain(ZSTD_DStreamOutSize(), '\0');
  std::string line;
  std::size_t wanted = 1;
  while (input.read(packed.data(), static_cast<std::streamsize>(packed.size())).gcount() > 0) {
    ZSTD_inBuffer from{packed.data(), static_cast<std::size_t>(input.gcount()), 0};
    for (bool more = true; more;) {
      ZSTD_outBuffer to{plain.data(), plain.size(), 0};
      wanted = ZSTD_decompressStream(context.get(), &to, &from);
      if (ZSTD_isError(wanted) != 0) return Error{fmt::format("it is damaged: {}", ZSTD_getErrorName(wanted))};
      more = from.pos < from.size || (to.pos == to.size && wanted > 0);
      const auto pieces = split({plain.data(), to.pos}, '\n');
      for (std::size_t i = 0; i + 1 < pieces.size(); ++i) {
        auto record = record_from_json(line.append(pieces[i]), stage_types);
        if (!record) return record.error();
        if (const auto handled = handle(std::move(*record)); !handled) return handled.error();
        line.clear();
      }
      if (line.append(pieces.back()).size() > kMaxRecord.count)
        return Error{"a record is over the limit of " + to_string(kMaxRecord)};
    }
  }
  return wanted == 0 ? StreamEnd::whole : StreamEnd::cut_short;
}

}  // namespace starctl

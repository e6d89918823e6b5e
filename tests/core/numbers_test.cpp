#include "core/formats/numbers.h"

#include "core/units.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

TEST(Numbers, AWholeNumberMayBeWrittenAsSpreadsheetsWriteIt) {
  for (const char* cell : {"4096", "4096.00", "4096,0", "4.096E+03", "4,096e3", "4,096", "4.096", "4 096", "4'096"})
    EXPECT_EQ(parse_whole_cell(cell), 4096U) << cell;
  EXPECT_EQ(parse_whole_cell("1,000,000"), 1'000'000U);
  for (const char* cell : {"1,000", "2.000", "1.5", "0.001", "-1", "1e30", "nan", "inf", "40,96", ""})
    EXPECT_EQ(parse_whole_cell(cell), std::nullopt) << cell;
  EXPECT_EQ(parse_whole_number("4.096"), std::nullopt);
}

TEST(Numbers, ADecimalMayHaveEitherMarkAndAnExponent) {
  for (const char* cell : {"1234.5", "1234,5", "1,234.5", "1.234,5", "1.2345e3"})
    EXPECT_EQ(parse_decimal_cell(cell), 1234.5) << cell;
  EXPECT_EQ(parse_decimal_cell("1,234,5"), std::nullopt);
  EXPECT_EQ(must(parse_speed("4e2 Gb/s")), Speed{400'000});
  EXPECT_EQ(must(parse_duration("1.5e3ms")), Millis(1500));
}

}  // namespace

}  // namespace starctl

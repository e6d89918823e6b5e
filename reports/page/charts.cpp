#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "reports/page/pictures.h"

namespace starctl {
namespace {

constexpr double kPlotLeft = 70;
constexpr double kPlotWidth = 380;
constexpr double kPlotTop = 30;
constexpr double kPlotHeight = 170;
constexpr double kPlotBottom = kPlotTop + kPlotHeight;
constexpr int kLowestExponent = -16;

Html chart(std::string_view title, const Html& content) {
  return html(
      R"(<svg class="chart" viewBox="0 0 480 240" role="img" aria-label="{0}"><text class="tier" x="{1}" y="14">{0}</text>)"
      R"(<path class="axis" d="M{1} {2}V{3}h{4}"/>{5}</svg>)",
      title, kPlotLeft, kPlotTop, kPlotBottom, kPlotWidth, content);
}

std::string byte_rate_of(double megabits) { return as_byte_rate(megabits * 1e6 / 8); }

Html bus_chart(const BusCurve& curve) {
  auto most = static_cast<double>(curve.line_rate.value_or(Speed{1}).megabits);
  for (const auto& [size, speed] : curve.points) most = std::max(most, static_cast<double>(speed.megabits));
  const auto y_of = [&](Speed speed) {
    return kPlotBottom - kPlotHeight * 0.9 * static_cast<double>(speed.megabits) / most;
  };
  const auto log_of = [](Bytes size) { return std::log2(static_cast<double>(std::max<std::uint64_t>(size.count, 1))); };
  const double first = log_of(curve.points.begin()->first);
  const double span = log_of(curve.points.rbegin()->first) - first;
  Html drawn =
      html(R"(<text class="label end" x="{0}" y="{1}">0</text><text class="label end" x="{0}" y="{2}">{3}</text>)",
           kPlotLeft - 4, kPlotBottom, kPlotBottom - kPlotHeight * 0.9 + 3, byte_rate_of(most));
  if (curve.line_rate)
    drawn += html(R"(<path class="limit" d="M{0} {1}h{2}"/><text class="label" x="{3}" y="{4}">line rate, {5}</text>)",
                  kPlotLeft, y_of(*curve.line_rate), kPlotWidth, kPlotLeft + 6, y_of(*curve.line_rate) - 4,
                  byte_rate_of(static_cast<double>(curve.line_rate->megabits)));
  Html line;
  double last_label_x = -100;
  for (const auto& [size, speed] : curve.points) {
    const double x = kPlotLeft + 30 + (kPlotWidth - 60) * (span > 0 ? (log_of(size) - first) / span : 0.5);
    const std::string rate = byte_rate_of(static_cast<double>(speed.megabits));
    line += html("{},{} ", x, y_of(speed));
    drawn += html(R"(<circle class="point" cx="{}" cy="{}" r="3.5"><title>{}: {}</title></circle>)", x, y_of(speed),
                  to_string(size), rate);
    if (x - last_label_x < 58) continue;  // closer labels would overlap
    last_label_x = x;
    drawn += html(
        R"(<text class="label middle" x="{0}" y="{1}">{2}</text><text class="label middle" x="{0}" y="{3}">{4}</text>)",
        x, kPlotBottom + 14, to_string(size), kPlotBottom + 27, rate);
  }
  return chart(
      fmt::format("{} over {}, {}", name_of(curve.collective), name_of(curve.carrier), counted(curve.hosts, "host")),
      html(R"(<polyline class="curve" points="{}"/>)", line) + drawn);
}

// Draws a bar for each power of ten. The first bar counts the ports with no errors, or almost none.
Html ber_chart(BerBasis basis, Ber limit, const std::vector<Ber>& rates) {
  const double pitch = kPlotWidth / -kLowestExponent;
  const auto x_of = [&](double exponent) { return kPlotLeft + (exponent - kLowestExponent) * pitch; };
  std::map<int, std::size_t> bars;
  for (const Ber rate : rates)
    ++bars[std::clamp(static_cast<int>(std::ceil(std::log10(std::max(rate.value, 1e-30)) - 1e-9)) - 1, kLowestExponent,
                      -1)];
  Html drawn;
  for (const auto& [exponent, count] : bars) {
    // The scale is logarithmic, so that one bad port among thousands is visible.
    const double height = kPlotHeight * 0.85 * std::log1p(count) / std::log1p(rates.size());
    const bool is_over = std::pow(10, exponent) >= limit.value * (1 - 1e-9);
    drawn += html(
        R"(<g class="node {}"><rect x="{}" y="{}" width="{}" height="{}"/><text class="figure" x="{}" y="{}">{}{}</text></g>)",
        is_over ? "fail" : "pass", x_of(exponent) + 1, kPlotBottom - height, pitch - 2, height, x_of(exponent + 0.5),
        kPlotBottom - height - 4, is_over ? "✕" : "",
        count < 1000 ? fmt::to_string(count) : fmt::format("{}k", count / 1000));
  }
  for (int exponent = kLowestExponent + 1; exponent < 0; exponent += 3)
    drawn += html(R"(<text class="label middle" x="{}" y="{}">{}1e{}</text>)", x_of(exponent), kPlotBottom + 14,
                  exponent == kLowestExponent + 1 ? "0 to " : "", exponent);
  const double at = x_of(std::clamp<double>(std::log10(limit.value), kLowestExponent, 0));
  const auto over = static_cast<std::size_t>(std::ranges::count_if(rates, [&](Ber rate) { return rate > limit; }));
  return chart(
      fmt::format("{}: {} of {} over the limit", name_of(basis), with_separators(over), counted(rates.size(), "port")),
      drawn +
          html(R"(<path class="limit" d="M{0} {1}V{2}"/><text class="label middle" x="{0}" y="{3}">limit {4}</text>)",
               at, kPlotTop, kPlotBottom, kPlotBottom + 28, to_string(limit)));
}

}  // namespace

Html bus_picture(const RunReport& report) {
  Html charts;
  for (const BusCurve& curve : report.figures.curves) charts += bus_chart(curve);
  return html_figure("Bus bandwidth by message size", charts,
                     "Each chart shows the largest group that ran the collective. The line rate is "
                     "the sum of one host's planned rail speeds.");
}

Html bit_errors_picture(const RunReport& report) {
  std::map<std::pair<BerBasis, Ber>, std::vector<Ber>> series;
  for (const auto& [key, each] : report.figures.bit_errors) {
    if (each.limit > Ber{}) series[{each.basis, each.limit}].push_back(each.rate);
  }
  Html charts;
  for (const auto& [key, rates] : series) charts += ber_chart(key.first, key.second, rates);
  return html_figure("Bit error rates", charts,
                     "Receiving ports are counted by their worst lane. A test measures an upper "
                     "bound, so a short test can be over the limit without any errors.");
}

}  // namespace starctl

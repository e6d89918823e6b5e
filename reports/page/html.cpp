#include "reports/page/html.h"

#include <array>

#include "core/text.h"

namespace starctl {

constexpr std::size_t kLongestCell = 400;

std::string_view sign_of(Status status) {
  constexpr std::array<std::string_view, 5> kSigns = {"✓", "–", "!", "?", "✕"};
  return kSigns.at(static_cast<std::size_t>(status));
}

std::string shortened(std::string_view text, std::size_t longest) {
  if (text.size() <= longest) return std::string(text);
  while (longest > 0 && (static_cast<unsigned char>(text[longest]) & 0xC0U) == 0x80) --longest;
  return fmt::format("{}…", text.substr(0, longest));
}

Html html_table(const TextRows& rows, std::string_view kind, std::size_t most, std::string_view rest) {
  if (rows.size() < 2) return {};
  Html head;
  for (const auto& title : rows.front()) head += html("<th>{}</th>", title);
  Html body;
  for (std::size_t i = 1; i < rows.size() && i <= most; ++i) {
    body += html("<tr>");
    for (std::size_t column = 0; column < rows[i].size(); ++column) {
      const std::string& cell = rows[i][column];
      const Status status = parse_enum<Status>(cell).value_or(Status::warn);  // the only other word is "waived"
      body += rows.front()[column] == kStatusHeading
                  ? html(R"(<td><span class="badge {}">{} {}</span></td>)", name_of(status), sign_of(status), cell)
                  : html("<td>{}</td>", shortened(cell, kLongestCell));
    }
    body += html("</tr>\n");
  }
  return html(R"(<table class="{}"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>)", kind, head, body) +
         (rows.size() > most + 1
              ? html(R"(<p class="cut">And {} more: {}.</p>)", with_separators(rows.size() - 1 - most), rest)
              : Html{});
}

Html html_list(const std::vector<std::string>& lines, std::size_t most, std::size_t longest, std::string_view rest) {
  if (lines.empty()) return {};
  Html items;
  for (std::size_t i = 0; i < lines.size() && i < most; ++i) items += html("<li>{}</li>", shortened(lines[i], longest));
  if (lines.size() > most)
    items += html(R"(<li class="cut">And {} more: {}.</li>)", with_separators(lines.size() - most), rest);
  return html("<ul>{}</ul>", items);
}

Html html_figure(std::string_view title, const Html& picture, std::string_view caption) {
  if (picture.empty()) return {};
  return html("<figure><h2>{}</h2>{}<figcaption>{}</figcaption></figure>\n", title, picture, caption);
}

}  // namespace starctl

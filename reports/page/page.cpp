#include "reports/page/page.h"

#include "core/text.h"
#include "reports/documents/customer_text.h"
#include "reports/page/pictures.h"

namespace starctl {

namespace embedded {
std::string_view report_style();
std::string_view report_script();
}  // namespace embedded

namespace {

// The summary must always fit on one printed page.
constexpr std::size_t kLinesOnPageOne = 40;  // for the reasons, the terms and the lists
constexpr std::size_t kCharactersBesideATitle = 95;
constexpr std::size_t kMostTermsOnPageOne = 20;
constexpr std::size_t kMostPrintedRows = 1000;
constexpr std::size_t kLongestPrintedLine = 2000;
constexpr std::size_t kLinesOfAnIncident = 44;
constexpr const char* kInOtherFormats = "see the Markdown or JSON report";

Html heading(const RunReport& report) {
  return html(R"(<h1>{}</h1><p class="extent">{}{}</p>)", title_of(report), scope_text(report),
              report.is_redacted ? "; redacted" : "");
}

Html banner(const RunReport& report) {
  return html(R"(<div class="banner {}"><strong>{} {}</strong>{}</div>)", name_of(headline_status(report)),
              sign_of(headline_status(report)), headline_of(report),
              html_list(report.reasons, 6, 400, kInOtherFormats));
}

Html definitions(const std::vector<Limit>& values, std::string_view kind) {
  Html items;
  for (const auto& [name, value] : values) items += html("<dt>{}</dt><dd>{}</dd>", name, value);
  return html(R"(<dl class="{}">{}</dl>)", kind, items);
}

Html signature_lines() {
  Html lines;
  for (const char* signer : {"For the supplier", "For the customer"})
    lines += html("<div><b>{}</b><span>Name</span><span>Signature</span><span>Date</span></div>", signer);
  return html(R"(<div class="signatures">{}</div>)", lines);
}

Html terms_table(const RunReport& report) {
  const TextRows rows = term_rows(report);
  Html body;
  for (std::size_t i = 1; i < rows.size() && i <= kMostTermsOnPageOne; ++i) {
    const Status status = status_of(report.term_results[i - 1].state);
    body +=
        html(R"(<tr><td>{}</td><td>{}</td><td>{}</td><td><span class="badge {}">{} {}</span></td></tr>)", rows[i][0],
             shortened(rows[i][1], 90), shortened(rows[i][2], 120), name_of(status), sign_of(status), rows[i][3]);
  }
  if (report.term_results.size() > kMostTermsOnPageOne)
    body += html(R"(<tr><td class="cut" colspan="4">And {} more: {}.</td></tr>)",
                 report.term_results.size() - kMostTermsOnPageOne, kInOtherFormats);
  return html(
      R"(<table class="terms"><thead><tr><th>{}</th><th>Required</th><th>Measured</th><th>Result</th></tr></thead><tbody>{}</tbody></table>)",
      report.terms.is_built_in ? "Standard term" : "Agreed term", body);
}

// Estimates how many lines the parts take that cannot be shortened.
std::size_t fixed_lines_on_page_one(const RunReport& report) {
  std::size_t lines = delivered_section(report).lines.size() + 1;
  for (const auto& reason : report.reasons) lines += 1 + std::min<std::size_t>(reason.size(), 400) / 110;
  for (const TermResult& term : report.term_results)
    lines += term.required.size() > 36 || term.measured.size() > 48 ? 2 : 1;
  return lines;
}

// An item is cut after three lines of ordinary text. Capitals, m and w are about half as wide again.
std::size_t printed_lines(std::string_view item, std::size_t per_line) {
  const std::string_view shown = item.substr(0, 3 * per_line - 1);
  const auto wide = std::ranges::count_if(
      shown, [](char letter) { return letter == 'm' || letter == 'w' || (letter >= 'A' && letter <= 'Z'); });
  return (shown.size() + static_cast<std::size_t>(wide) / 2) / per_line + 1;
}

// Returns how many items of each section fit in `room` lines. At least one is always shown.
std::size_t items_that_fit(const std::vector<TitledLines>& sections, std::size_t room, std::size_t per_line,
                           std::size_t lines_of_title) {
  constexpr std::size_t kMostItems = 12;
  const auto lines_with = [&](std::size_t most) {
    std::size_t lines = 0;
    for (const TitledLines& section : sections) {
      lines += lines_of_title + (section.lines.size() > most ? 1 : 0);
      for (std::size_t i = 0; i < std::min(section.lines.size(), most); ++i)
        lines += printed_lines(section.lines[i], per_line);
    }
    return lines;
  };
  std::size_t most = kMostItems;
  while (most > 1 && lines_with(most) > room) --most;
  return most;
}

Html titled_aside(const TitledLines& section, std::size_t most, std::size_t longest) {
  if (section.lines.empty()) return {};
  return html(R"(<div class="aside"><h3>{}</h3>{}</div>)", section.title,
              html_list(section.lines, most, longest, "see the list after the pictures"));
}

struct PageOne {
  Html html;
  std::vector<TitledLines> continued{};  // the sections that were cut, in full
};

PageOne page_one(const RunReport& report) {
  const auto sections = customer_sections(report);
  const std::size_t room = kLinesOnPageOne - std::min(kLinesOnPageOne, fixed_lines_on_page_one(report));
  const std::size_t most = items_that_fit(sections, room, kCharactersBesideATitle, 0);
  constexpr std::size_t kLongest = 3 * kCharactersBesideATitle;
  PageOne page;
  Html contract;
  for (const auto& [name, value] : contract_of(report))
    contract += html("<span><b>{}</b> {}</span>", name, shortened(value, 100));
  Html content =
      heading(report) + (contract.empty() ? Html{} : html(R"(<p class="contract">{}</p>)", contract)) + banner(report);
  if (report.comparison) content += html("<p>{}</p>", comparison_text(*report.comparison));
  content += titled_aside(delivered_section(report), SIZE_MAX, kLongest) + terms_table(report);
  for (const TitledLines& section : sections) {
    content += titled_aside(section, most, kLongest);
    if (section.lines.size() > most ||
        std::ranges::any_of(section.lines, [](const auto& line) { return line.size() > kLongest; }))
      page.continued.push_back(section);
  }
  page.html = html(R"(<section class="first">{}{}{}</section>)", content, definitions(provenance_of(report), "hashes"),
                   signature_lines());
  return page;
}

Html titled_lists(const std::vector<TitledLines>& sections) {
  Html text;
  for (const auto& [title, lines] : sections) {
    if (!lines.empty())
      text += html("<h2>{}</h2>{}", title, html_list(lines, 200, kLongestPrintedLine, kInOtherFormats));
  }
  return text;
}

Html titled_table(std::string_view title, const TextRows& rows, std::string_view kind, std::size_t most,
                  std::string_view rest = kInOtherFormats) {
  return rows.size() < 2 ? Html{} : html("<h2>{}</h2>{}", title, html_table(rows, kind, most, rest));
}

Html searchable_list(std::string_view name, const std::vector<std::string>& kinds,
                     const std::vector<std::string>& columns) {
  Html boxes;
  for (const auto& kind : kinds)
    boxes += html(R"(<label><input type="checkbox" value="{0}" checked> {0}</label>)", kind);
  Html head;
  for (const auto& title : columns) head += html("<th>{}</th>", title);
  return html(
      R"(<div class="list" id="{0}"><form><input type="search" placeholder="Search" aria-label="Search the {0}">{1}</form>)"
      R"(<p role="status">This list needs JavaScript. It is also in the CSV report.</p>)"
      R"(<table><thead><tr>{2}</tr></thead><tbody></tbody></table><button type="button" hidden>Show more</button></div>)",
      name, boxes, head);
}

Html appendix(const RunReport& report) {
  Html text = titled_table("Checks by stage", stage_rows(report), "counts", kMostPrintedRows) +
              titled_lists(exceptions_of(report)) + titled_table("Runs", run_rows(report), "runs", kMostPrintedRows) +
              titled_table("Limits", named_rows("Limit", limits_of(report)), "limits", kMostPrintedRows);
  std::map<std::string_view, std::vector<std::string>> runs_with;
  for (const RunSummary& run : report.runs) {
    if (!run.all_limits.empty()) runs_with[run.all_limits].push_back(utc_text(run.started));
  }
  for (const auto& [limits, runs] : runs_with) {
    Html lines;
    for (const auto line : split_lines(limits)) lines += html("{}\n", line);
    text += html("<h2>Limits in full</h2><p>Used by the runs of {}.</p><pre>{}</pre>", first_few(runs, 6), lines);
  }
  return text;
}

Html acceptance_body(const RunReport& report) {
  const PartHealth health(report);
  auto [body, continued] = page_one(report);
  for (const Html& picture : {topology_picture(report, health), racks_picture(report, health), gpus_picture(report),
                              rails_picture(report, health), pairs_picture(report), bus_picture(report),
                              bit_errors_picture(report), delays_picture(report)})
    body += picture;
  body += titled_lists(continued) + titled_lists({completion_section(report)});
  if (report.comparison)
    body += html("<h2>Changes</h2><p>{}</p>{}", comparison_text(*report.comparison),
                 html_table(change_rows(*report.comparison), "changes", kMostPrintedRows, "see the CSV report"));
  body += titled_table("Punch list", punch_rows(report), "punch", kMostPrintedRows,
                       "use report --list punch for the full CSV");
  body += html(R"(<div class="printed">{}</div>)", titled_table("Warnings", warning_rows(report), "warnings", 100));
  body += html(R"(<div class="unprinted"><h2>Findings</h2>{}</div>)",
               searchable_list("findings", {"fail", "error", "warn", "skip", "pass"},
                               {"Status", "Check", "Rack", "Where", "Observed", "Expected", "Remedy", "Age"}));
  if (!report.assets.empty())
    body += titled_table("Assets", asset_count_rows(report), "models", 100) +
            searchable_list("assets", all_names<AssetKind>(),
                            {"Kind", "Rack", "Device", "Part", "Model", "Serial or GUID", "Firmware"});
  return body + appendix(report) + list_data(report) +
         Html{fmt::format("<script>{}</script>", embedded::report_script())};
}

// An incident report must fit one page. So long sections are cut, and only the first culprits show their evidence.
Html incident_body(const RunReport& report, const Verdict& verdict) {
  constexpr std::size_t kMostCulprits = 3;
  constexpr std::size_t kCharactersPerLine = 125;
  Verdict shown = verdict;
  shown.culprits.resize(std::min(shown.culprits.size(), kMostCulprits));
  auto sections = diagnosis_sections(shown);
  std::vector<std::string> others;
  for (std::size_t i = kMostCulprits; i < verdict.culprits.size(); ++i) others.push_back(describe(verdict.culprits[i]));
  if (!others.empty()) sections.insert(sections.end() - 1, {"Further culprits", {first_few(others, 6)}});
  if (report.comparison) sections.push_back({"Changes", {comparison_text(*report.comparison)}});
  const std::size_t most = items_that_fit(sections, kLinesOfAnIncident, kCharactersPerLine, 2);
  Html page = heading(report) + banner(report);
  for (const auto& [title, lines] : sections)
    page += html("<h3>{}</h3>{}", title, html_list(lines, most, 3 * kCharactersPerLine, kInOtherFormats));
  auto provenance = provenance_of(report);
  provenance.insert(provenance.begin(), {"Run", report.runs.front().dir});
  return html("<section>{}{}</section>", page, definitions(provenance, "hashes"));
}

}  // namespace

std::string report_as_html(const RunReport& report) {
  return html(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="starctl-fingerprint" content="{}"><meta name="starctl-checksum" content="{}"><title>{}</title><style>{}</style></head>
<body>{}</body></html>
)",
              fingerprint_of(report.hashes), blank_checksum(), title_of(report),
              Html{std::string(embedded::report_style())},
              report.verdict ? incident_body(report, *report.verdict) : acceptance_body(report))
      .markup;
}

}  // namespace starctl

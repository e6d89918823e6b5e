#include <filesystem>

#include "cli/commands.h"
#include "cli/output.h"
#include "core/os/files.h"
#include "playbooks/report/reporting.h"
#include "playbooks/report/seal.h"
#include "playbooks/report/signing.h"
#include "playbooks/run_directory.h"
#include "reports/documents/documents.h"
#include "reports/page/page.h"

namespace starctl {
namespace {

enum class ReportFormat : std::uint8_t { html, xml, csv, md, json };
constexpr auto enum_names(ReportFormat /*tag*/) { return names("html", "xml", "csv", "md", "json"); }

struct ReportFlags {
  ReportRequest request;
  std::vector<std::string> files;
  std::string list;
  std::string key;
  bool verify = false;
  bool schema = false;
  OutputFlags output;
};

Result<ReportFormat> format_of_file(const std::string& file) {
  const std::filesystem::path path(file);
  std::string extension = lowercase(path.extension().string()).substr(path.has_extension() ? 1 : 0);
  if (extension == "htm") extension = "html";
  if (extension == "markdown") extension = "md";
  const auto format = parse_enum<ReportFormat>(extension);
  if (!format)
    return Error{fmt::format("-o {}: the extension picks the format, and is one of .{}", file,
                             join(all_names<ReportFormat>(), ", .")),
                 extension == "pdf" ? "For a PDF, write .html and print it from a browser." : ""};
  std::error_code ignored;
  const std::string name = path.filename();
  const auto dir = name == "cables.csv" ? path.parent_path() / ".." : path.parent_path();
  if ((name == kManifestFile || name == kResultFile || name == kProbesFile || name == "cables.csv") &&
      std::filesystem::exists(dir / kEvidenceFile, ignored))
    return Error{fmt::format("-o {}: that is one of a run's own files", file)};
  return *format;
}

std::string rendered_as(ReportFormat format, const RunReport& report, CsvList list) {
  if (format == ReportFormat::html) return report_as_html(report);
  if (format == ReportFormat::xml) return report_as_junit(report);
  if (format == ReportFormat::csv) return report_as_csv(report, list);
  if (format == ReportFormat::md) return report_as_markdown(report);
  return report_as_json(report);
}

Result<Exit> verify_hashes(const ReportFlags& flags) {
  if (!flags.files.empty() || !flags.request.compared_with.empty() || flags.request.redacts || !flags.key.empty())
    return Error{"--verify writes no report, so it takes no -o, --compare, --redact or --sign"};
  const auto verification = verify_reports(flags.request);
  if (!verification) return verification.error();
  return print(flags.output.json ? verification_as_json(*verification)
                                 : verification_as_text(*verification, flags.output.style(STDOUT_FILENO)),
               exit_for(verification->overall()));
}

Outcome check_signing(const ReportFlags& flags) {
  if (flags.key.empty()) return Done{};
  if (flags.files.empty()) return Error{"--sign needs -o FILE"};
  if (access(flags.key.c_str(), R_OK) == 0) return Done{};
  return Error{fmt::format("--sign: cannot read {}: {}", flags.key, errno_text(errno))};
}

Outcome write_report_file(const std::string& file, const std::string& text, const std::string& key) {
  const auto written = write_file(file, text, IfExists::replace);
  return written && !key.empty() ? sign_file(file, key) : written;
}

Result<Exit> write_reports(const ReportFlags& flags) {
  if (flags.schema) return print(report_schema(), Exit::passed);
  if (flags.verify) return verify_hashes(flags);
  const CsvList usual = flags.request.compared_with.empty() ? CsvList::findings : CsvList::changes;
  const auto list = flags.list.empty() ? usual : choice_in_flag<CsvList>("--list", flags.list);
  if (!list) return list.error();
  if (*list == CsvList::changes && usual != CsvList::changes) return Error{"--list changes needs --compare"};
  std::vector<ReportFormat> formats;
  for (const auto& file : flags.files) {
    const auto format = format_of_file(file);
    if (!format) return format.error();
    formats.push_back(*format);
  }
  if (!flags.list.empty() && std::ranges::count(formats, ReportFormat::csv) == 0)
    return Error{"--list needs -o FILE.csv"};
  if (const auto usable = check_signing(flags); !usable) return usable.error();
  const auto report = report_stored_runs(flags.request);
  if (!report) return report.error();
  for (std::size_t i = 0; i < formats.size(); ++i) {
    const auto written =
        write_report_file(flags.files[i], with_checksum(rendered_as(formats[i], *report, *list)), flags.key);
    if (!written) return written.error();
  }
  return print(flags.output.json ? with_checksum(report_as_json(*report))
                                 : report_as_text(*report, flags.output.style(STDOUT_FILENO)),
               exit_for(report->overall));
}

}  // namespace

void add_report(CommandLine& program) {
  CommandLine command = program.command("report", "Write one report from stored runs; contacts no device",
                                        "starctl report runs/* -o handover.html");
  const auto flags = std::make_shared<ReportFlags>();
  command.words("RUN", flags->request.runs,
                "Run directories; a newer result replaces an older one that is no stronger");
  command.option("-o,--output", "FILE", flags->files, "Write .html, .xml (JUnit), .csv, .md or .json; may be repeated");
  command.option("--terms", "FILE", flags->request.terms,
                 "The terms of acceptance; by default, every stage that applies");
  command.option("--list", "WHAT", flags->list, "A .csv's rows: findings (the default), punch, assets or changes");
  command.option("--compare", "OLD", flags->request.compared_with,
                 "Also show what was fixed and what got worse since this run");
  command.option("--waivers", "FILE", flags->request.waivers,
                 "Findings to waive, each with a reason and an expiry date");
  command.option("--sign", "KEY", flags->key, "Sign each output with this SSH key; the signature goes to FILE.sig");
  command.flag("--redact", flags->request.redacts,
               "Hide names, addresses, serial numbers and free text, such as for a vendor ticket");
  command.flag("--verify", flags->verify, "Check that the runs, and any report files given, were not changed");
  command.flag("--schema", flags->schema, "Print the schema of the JSON report");
  flags->output.add_to(command);
  command.on_run([flags] { return write_reports(*flags); });
}

}  // namespace starctl

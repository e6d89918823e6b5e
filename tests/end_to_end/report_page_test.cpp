#include "core/os/files.h"
#include "core/text.h"
#include "reports/page/page.h"
#include "tests/support/designs.h"
#include "tests/support/invented_runs.h"
#include "tests/support/program.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl {
namespace {

// Searches and filters a list as a user would, and returns what the list then shows.
constexpr const char* kReader = R"html(<script>
function lookFor(list, words, ...unticked) {
  const box = document.getElementById(list), search = box.querySelector('[type=search]');
  for (const kind of box.querySelectorAll('[type=checkbox]')) if (kind.checked === unticked.includes(kind.value)) kind.click();
  search.value = words;
  search.dispatchEvent(new Event('input', {bubbles: true}));
  return `[${box.querySelector('[role=status]').textContent} ${box.querySelector('tbody').innerText.replace(/\s+/g, ' ')}]`;
}
)html";

class ReportPage : public testing::Test {
 protected:
  void SetUp() override {
    if (run({"sh", "-c", "command -v chromium && command -v pdftotext && unshare -rn true"}).status != 0)
      lacks("chromium, pdftotext and user namespaces");
  }

  // Chromium runs in a namespace without a network. It is root there, so it cannot use its own sandbox.
  Ran browse(const std::string& page, const std::string& action) const {
    return run({"env", "HOME=" + scratch_ / "home", "unshare", "-rn", "chromium", "--headless", "--no-sandbox",
                "--disable-gpu", "--no-first-run", "--disable-background-networking", "--no-pdf-header-footer",
                "--user-data-dir=" + scratch_ / "profile", action, "file://" + scratch_.write("page.html", page)});
  }

  std::string seen_after(const std::string& page, const std::string& steps) const {
    const std::string dom =
        browse(fmt::format("{}{}document.body.textContent = {}</script>", page, kReader, steps), "--dump-dom").out;
    return dom.substr(std::min(dom.find("<body>"), dom.size()), 8000);
  }

  std::vector<std::string> printed(const std::string& page) const {
    browse(page, "--print-to-pdf=" + scratch_ / "page.pdf");
    const std::string text = run({"pdftotext", "-layout", scratch_ / "page.pdf", "-"}).out;
    const auto pages = split(text, '\f');
    return {pages.begin(), pages.end() - 1};
  }

  // Saves the page in the build directory, so that a person can look at it.
  static std::string kept_as(const std::string& name, std::string page) {
    must(write_file(fmt::format("{}/tests/{}", BUILD_DIR, name), page, IfExists::replace));
    return page;
  }

  Scratch scratch_;
};

TEST_F(ReportPage, FindingsAndAssetsCanBeFilteredAndSearchedAndStayText) {
  InventedRun run = eventful_run(generated("clos", {{"servers", "16"}, {"rails", "2"}, {"radix", "16"}}));
  kept_as("report-16.html", report_as_html(merged({run})));
  run.finds("gpu.xid", Status::warn, run.inventory[run.scope.hosts()[0]].name,
            "</script><script>data=0</script><b>bold");
  const std::string seen =
      seen_after(report_as_html(merged({run})),
                 "lookFor('findings', '', 'pass', 'warn', 'error') + lookFor('findings', 'XID bus') + "
                 "lookFor('findings', 'bold') + lookFor('assets', 'SRV7000003')");
  EXPECT_THAT(seen, HasSubstr("[3 shown of 3 that match"));
  EXPECT_THAT(seen, testing::ContainsRegex("1 shown of 1 that match[^]]*✕ fail gpu.xid[^]]*fallen off the bus 5 h"));
  EXPECT_THAT(seen, HasSubstr("&lt;/script&gt;&lt;b&gt;bold"));
  EXPECT_THAT(seen, testing::ContainsRegex("1 shown of 1 that match[^]]*Invented HGX SRV7000003 BIOS 2.1"));
}

TEST_F(ReportPage, EightThousandHostsFitInTwentyMegabytesAndOnePageOne) {
  std::deque<InventedRun> runs = {eventful_run(generated("star-64k"))};
  InventedRun& run = runs.front();
  const auto& hosts = run.scope.hosts();
  for (std::size_t i = 0; i < 40'000; ++i) {
    run.result.findings.push_back({.check = fmt::format("site.check{}", i % 9),
                                   .status = i % 7 == 0 ? Status::fail : Status::warn,
                                   .device = run.inventory[hosts[i % 2000]].name,
                                   .observed = fmt::format("reading {}", i)});
    if (i % 7 == 1) run.result.findings.back().waived = Waived{Status::fail, std::string(300, 'w'), "2027-01-01"};
  }
  const std::string page = kept_as("report-8192.html", report_as_html(merged(runs)));
  EXPECT_LT(page.size(), 20'000'000U);
  EXPECT_THAT(seen_after(page, fmt::format("lookFor('findings', '{} link.state')", run.inventory[hosts[7000]].name)),
              HasSubstr("[1 shown of 1 that match"));
  const auto pages = printed(page);
  ASSERT_GT(pages.size(), 3U);
  EXPECT_THAT(pages[0],
              AllOf(HasSubstr("REJECTED"), HasSubstr("8,192 hosts"), HasSubstr("Open conditions"),
                    HasSubstr(std::string(64, 'c')), HasSubstr("For the customer"), Not(HasSubstr("Topology"))));
  EXPECT_THAT(pages[1], HasSubstr("Topology"));
}

TEST_F(ReportPage, AnIncidentIsOnePageHoweverMuchWentWrong) {
  InventedRun run;
  const std::vector<std::string> lines(30, join(std::vector<std::string>(60, "evidence"), " "));
  run.result.verdict = {VerdictClass::network,
                        "Many cables drop packets.",
                        std::vector<Culprit>(20, {.device = "leaf1", .evidence = lines}),
                        lines,
                        lines,
                        std::vector<Action>(20, {.target = "leaf1", .advice = lines[0]}),
                        {},
                        lines};
  EXPECT_THAT(printed(report_as_html(merged({run}))),
              ElementsAre(AllOf(HasSubstr("NETWORK"), HasSubstr("Next"), HasSubstr("Evidence SHA-256"))));
}

}  // namespace
}  // namespace starctl

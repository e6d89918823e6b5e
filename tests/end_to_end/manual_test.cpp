#include <fstream>
#include <set>

#include "core/os/files.h"
#include "core/text.h"
#include "devices/parsing/value_text.h"
#include "tests/end_to_end/manual_page.h"
#include "tests/support/invented_job.h"
#include "tests/support/lab_fixture.h"
#include "tests/support/workbook.h"

// Runs the commands of README.md and docs/ as they are written there, and compares their output with the pages.
// manual_page.h describes the examples. With UPDATE_DOCS=1, these tests rewrite the output that has changed.
namespace starctl {
namespace {

const std::set<std::string> kWalkthroughs = {"first-cluster.md", "on-call.md"};

// A page's setup finds the runs that it replays under $RUNS.
const std::string kStoredRuns = "RUNS=" SOURCE_DIR "/tests/end_to_end/manual_runs";

// The walkthroughs and the reference have tests of their own.
std::vector<std::string> other_pages() {
  auto files = matching_paths(SOURCE_DIR "/docs/*.md");
  std::erase_if(files, [](const auto& file) {
    return kWalkthroughs.contains(base_name(file)) || file.ends_with("/reference.md");
  });
  files.emplace_back(SOURCE_DIR "/README.md");
  return files;
}

bool runs_in_lab(const std::string& file) { return contains(contents_of(file), manual::kRunsInLab); }

// The files that the examples read, apart from the inventory.
void write_example_inputs(const Scratch& scratch) {
  scratch.write("home/slurm-4242.out", invented::start_up() + invented::steps() + invented::timeouts_but(3));
  scratch.write("home/slurm-4200.out", invented::start_up() + invented::steps() + "Training finished\n");
  scratch.write("home/dmesg/gpu01.log", "[    0.000000] Linux version 6.1.0\n");
  scratch.write("home/ticket.txt", "[  100.0] NVRM: Xid (PCI:0000:1b:00): 79, pid=1, GPU has fallen off the bus.\n");
}

// Runs one page's examples in order, in the scratch directory's home/.
struct PageRunner {
  const Scratch& scratch;
  std::function<Ran(const std::string&)> shell;
  std::function<Ran(const std::string&)> starlab;
  bool runs_plain_commands = false;

  // Returns the commands with their output and exit statuses.
  std::string follow(const std::string& file) const {
    std::string transcript;
    const std::size_t count = manual::examples_in(contents_of(file)).size();
    for (std::size_t i = 0; i < count; ++i) {
      // The page is read again because an update moves the lines below it.
      const manual::Example example = manual::examples_in(contents_of(file)).at(i);
      if (!example.shows_output && !runs_plain_commands) continue;
      prepare(example);
      const Ran ran = shell(example.command);
      transcript +=
          fmt::format("$ {}\n{}{}exit {}\n", example.command, ran.out, ran.status == 2 ? ran.err : "", ran.status);
      if (example.shows_output) compare(file, example, ran);
    }
    return transcript;
  }

  void prepare(const manual::Example& example) const {
    const auto require = [](const std::string& command, const Ran& ran) {
      if (ran.status != 0) throw std::runtime_error(fmt::format("{} failed: {}{}", command, ran.out, ran.err));
    };
    for (const auto& command : example.lab_commands) require(command, starlab(command));
    for (const auto& command : example.setup_commands) require(command, shell(command));
  }

  void compare(const std::string& file, const manual::Example& example, const Ran& ran) const {
    const std::string where = fmt::format("{}:{}: {}\n", file, example.output_line, example.command);
    // An update checks this too, so that it never writes an unexpected failure into the manual.
    ASSERT_EQ(ran.status, example.exit_status) << where << ran.out << ran.err;
    const std::string output =
        replace_all(replace_all(ran.out, scratch / "home", "/home/you"), scratch / "state", "/home/you/.local/state");
    if (manual::shows(example, output)) return;
    const auto lines = manual::lines_to_show(example, output);
    ASSERT_EQ(environment_value("UPDATE_DOCS"), "1")
        << where << "The page shows:\n"
        << join(example.output, "\n") << "\nThe command printed:\n"
        << join(lines, "\n") << "\nTo accept this, run: UPDATE_DOCS=1 ./run test -R Manual";
    const std::string page = manual::with_output(contents_of(file), example, lines);
    std::ofstream(file) << page;
  }
};

class Manual : public LabTest {
 protected:
  void SetUp() override {
    LabTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    write_example_inputs(scratch_);
    // Mocks of the tools that the examples pipe from or run under.
    for (const auto& [name, script] : std::map<std::string, std::string>{
             {"scontrol",
              fmt::format("echo JobId=4242 JobName=train JobState=FAILED NodeList=gpu[01-04]; echo StdOut={}",
                          scratch_ / "home/slurm-4242.out")},
             {"journalctl", "cat ticket.txt"},
             {"nvidia-smi", "cat ticket.txt"},
             {"pdsh", "sed 's/^/gpu01: /' ticket.txt"},
             {"salloc", "shift 2; SLURM_JOB_ID=1 exec \"$@\""},
             {"srun", "exit 1"},
             {"starctl", fmt::format("exec ${{LIMIT:+timeout --preserve-status -s INT $LIMIT}} {} \"$@\"", kStarctl)}})
      scratch_.write("bin/" + name, fmt::format("#!/bin/sh\n{}\n", script));
    const Ran prepared = type(R"sh(set -e; chmod +x ../bin/*; mkdir plan
cp -r /run/starlab/cluster.yaml /run/starlab/cables.csv /run/starlab/*profile* plan; cp -r plan/* .; cp cables.csv cabling.csv)sh");
    ASSERT_EQ(prepared.status, 0) << prepared.err;
  }

  // With the lab's SSH configuration as the system's, so that no command needs -F.
  Ran type(const std::string& line, const std::string& limit = "") const {
    return run(inside({"env", "-C", scratch_ / "home", "-u", "SSH_AUTH_SOCK", "LIMIT=" + limit,
                       "XDG_STATE_HOME=" + scratch_ / "state", "STARCTL_STATE_DIR=" + scratch_ / "state", kStoredRuns,
                       fmt::format("PATH={}:{}", scratch_ / "bin", environment_value("PATH")), "unshare", "-m", "bash",
                       "-c", fmt::format("mount --bind {} /etc/ssh/ssh_config && {}", kLabSshConfig, line)}));
  }

  PageRunner page_runner(bool runs_plain_commands) const {
    const auto starlab = [this](const std::string& line) {
      const auto words = split_words(line);
      return run(lab(std::string(words.front())) + Words(words.begin() + 1, words.end()));
    };
    return {.scratch = scratch_,
            .shell = [this](const std::string& line) { return type(line); },
            .starlab = starlab,
            .runs_plain_commands = runs_plain_commands};
  }

  std::string follow(const std::string& page) const {
    return page_runner(true).follow(fmt::format("{}/docs/{}", SOURCE_DIR, page));
  }

  // Starts each command that is shown without output, and sends Ctrl-C after 2 s. None may be refused as bad usage.
  void expect_all_to_start(const std::vector<std::string>& files) const {
    const Ran prepared = type(R"sh(set -e; mkdir profiles; cp cables.csv cabling.xlsx; cp cables.csv ibnetdiscover.txt
starctl validate -i plan --playbook quick --out OLD; starctl diagnose -i plan --out runs/first; ln -s runs/first RUN; cp RUN/probes.csv pingmesh.csv
starctl report RUN -o handover.html; starctl plan ranks -i plan >today.hostfile; starctl plan ranks -i plan --json >paths.json
for design in clos dual-plane zcube; do cp -r plan $design; done; cp -a . ../pristine)sh");
    ASSERT_EQ(prepared.status, 0) << prepared.out << prepared.err;
    std::set<std::string> tried;
    for (const auto& file : files) {
      for (const auto& example : manual::examples_in(contents_of(file))) {
        const std::string& command = example.command;
        if (example.shows_output || !tried.insert(command).second) continue;
        const Ran ran = type(fmt::format("rm -rf ./*; cp -a ../pristine/. .; {}{}",
                                         contains(command, "-o plan") ? "rm -r plan; " : "", command),
                             "2");
        // Ctrl-C ends a command at once where it has nothing to undo.
        EXPECT_THAT(ran.status, testing::AnyOf(0, 1, 3, 4, 130)) << file << ": " << command << '\n' << ran.err;
        EXPECT_THAT(ran.err, Not(HasSubstr("internal error"))) << command;
      }
    }
    EXPECT_GT(tried.size(), 30U);
  }
};

// Two racks under SONiC switches that have their factory configuration.
class ManualFromTheFactory : public Manual {
  Words lab_arguments() override { return {"--blank", "-i", SOURCE_DIR "/tests/lab/factory"}; }
};

// The lab's cables as a contractor lists them: with titles, merged cells, ranges, a patch panel and other rows.
std::string contractors_workbook() {
  std::string text =
      "Hall B cabling - rev C\n\nCable ID,Source Rack,Source Device,Source Port,Dest Device,Dest Port,Speed,Status\n";
  std::vector<std::string> merged;
  for (int host = 1; host <= 4; ++host) {
    const int rack = (host + 1) / 2;
    const int row = 4 * host;
    text += fmt::format(
        "H{0}0,A0{1},gpu{0},rail0,leaf{2},Ethernet{4},10G,\nH{0}1,,,rail1,LEAF{3},Eth{4},10 Gb/s,\n"
        "M{0},,,BMC,oob1,Gi1/0/{0},1G,\nP{0},,,PSU1,pdu-a0{1},{0},,\n",
        host, rack, 2 * rack - 1, 2 * rack, host % 2 == 1 ? 0 : 8);
    for (const char* column : {"B", "C"}) merged.push_back(fmt::format("{0}{1}:{0}{2}", column, row, row + 3));
  }
  text +=
      "T1-T4,,leaf1-4,Ethernet64,spine1,Ethernet0-24,10G,\n"
      "T5-T7,,leaf1-3,Ethernet72,spine2,Ethernet0-16,10G,\n"
      "T8,,leaf4,Ethernet72,PP-A02,7,10G,\nT8b,,PP-A02,7,spine2,Ethernet24,10G,\n"
      "T9,,leaf4,Ethernet80,spine2,Ethernet32,10G,Cancelled\n";
  return xlsx_of({{"Hall B", rows_of_csv(text), merged}});
}

TEST_F(ManualFromTheFactory, AFirstClusterGoesFromASheetToASignedReport) {
  type("rm -r ./*");
  scratch_.write("home/cabling.xlsx", contractors_workbook());
  // The files that the page shows are the ones that its commands read.
  const std::string page = contents_of(SOURCE_DIR "/docs/first-cluster.md");
  for (const char* file : {"terms.yaml", "waivers.yaml"})
    scratch_.write(fmt::format("home/{}", file),
                   std::string(text_between(page, fmt::format("```yaml\n# {}\n", file), "```")));
  const std::string transcript = follow("first-cluster.md");
  EXPECT_THAT(transcript, AllOf(Not(HasSubstr("exit 2")), Not(HasSubstr("exit 3")),
                                HasSubstr("\nACCEPTED WITH CONDITIONS"), HasSubstr("Good \"file\" signature")))
      << transcript;
  const Report report(type("starctl report runs/* --terms terms.yaml --waivers waivers.yaml --json"));
  EXPECT_EQ(report.at("/acceptance"), "conditional");
  EXPECT_EQ(type("starctl report runs/A01 runs/A02-repaired --terms terms.yaml --waivers waivers.yaml").status, 3);
  EXPECT_EQ(type("sed -i 's/ WITH CONDITIONS//' handover.html; starctl report --verify handover.html runs/*").status,
            1);
}

TEST_F(Manual, TheOnCallPageTakesABadCableOut) {
  const std::string transcript = follow("on-call.md");
  EXPECT_THAT(transcript, AllOf(HasSubstr("Culprit: cable leaf1:Ethernet64"), Not(HasSubstr("exit 2"))));
  EXPECT_TRUE(is_shut("leaf1", "Ethernet64") || is_shut("spine1", "Ethernet0")) << transcript;
}

TEST_F(Manual, EveryCommandOfTheOtherPagesStarts) { expect_all_to_start(other_pages()); }

TEST_F(Manual, TheOtherPagesShowWhatTheLabPrints) {
  ASSERT_EQ(type("cp -a . ../pristine").status, 0);
  std::string transcript;
  for (const auto& file : other_pages()) {
    if (!runs_in_lab(file)) continue;
    transcript += page_runner(false).follow(file);
    ASSERT_EQ(run(lab("mend")).status, 0);
    ASSERT_EQ(type("rm -rf ./* ../state; cp -a ../pristine/. .").status, 0);
  }
  EXPECT_THAT(transcript, HasSubstr("$ starctl validate"));
}

TEST(ManualOffline, TheOtherPagesShowWhatTheirCommandsPrint) {
  std::string transcript;
  for (const auto& file : other_pages()) {
    if (runs_in_lab(file)) continue;
    const Scratch scratch;
    write_example_inputs(scratch);

    const auto shell = [&](const std::string& line) {
      return run({"env", "-C", scratch / "home", "XDG_STATE_HOME=" + scratch / "state",
                  "STARCTL_STATE_DIR=" + scratch / "state", kStoredRuns, "bash", "-c",
                  fmt::format("starctl() {{ {} \"$@\"; }}; {}", kStarctl, line)});
    };
    ASSERT_EQ(shell("cp -r " SOURCE_DIR "/tests/lab/default plan").status, 0);
    transcript += PageRunner{.scratch = scratch, .shell = shell}.follow(file);
  }
  EXPECT_THAT(transcript, HasSubstr("$ starctl inspect"));
}

TEST(ManualOffline, OnlyWhatVariesBetweenRunsIsIgnored) {
  const std::string block = "```console\n$ starctl x\n2026-01-02T03:04:05Z leaf1 lost 1,200 in 3.5 ms\n```\n";
  const auto exact = manual::examples_in(block).at(0);
  EXPECT_TRUE(manual::shows(exact, "2027-11-12T13:14:15Z leaf1 lost 1,200 in 3.5 ms\n"));
  EXPECT_FALSE(manual::shows(exact, "2026-01-02T03:04:05Z leaf1 lost 7 in 3.5 ms\n"));
  EXPECT_FALSE(manual::shows(exact, "2026-01-02T03:04:05Z leaf1 lost 1,200 in 3.5 ms\nmore\n"));
  EXPECT_FALSE(manual::shows(exact, ""));

  const auto measured = manual::examples_in("<!-- measured -->\n" + block).at(0);
  EXPECT_TRUE(manual::shows(measured, "2026-01-02T03:04:05Z leaf1 lost   7 in 900 us\n"));
  EXPECT_FALSE(manual::shows(measured, "2026-01-02T03:04:05Z leaf2 lost 1,200 in 3.5 ms\n"));
  EXPECT_FALSE(manual::shows(measured, "2026-01-02T03:04:05Z leaf1 sent 1,200 in 3.5 ms\n"));
  EXPECT_THROW(manual::examples_in("<!-- mesured -->\n" + block), std::runtime_error);
}

TEST(ManualOffline, AnUpdateKeepsTheFirstAndLastLines) {
  const std::string page = "<!-- keep: 2 1 -->\n```console\n$ starctl x\nold\n```\n\nText.\n";
  const auto before = manual::examples_in(page).at(0);
  const std::string updated = manual::with_output(page, before, manual::lines_to_show(before, "a\n\nb\nc\nd\n"));
  EXPECT_EQ(updated, replace_all(page, "old", "a\n\n...\nd"));
  const auto after = manual::examples_in(updated).at(0);
  EXPECT_TRUE(manual::shows(after, "a\n\nother\nd\n"));
  EXPECT_FALSE(manual::shows(after, "a\n\nb\nc\nother\n"));
}

TEST_F(Manual, TheReferenceIsCurrentAndEveryHelpsExampleStarts) {
  EXPECT_TRUE(contents_of(SOURCE_DIR "/docs/reference.md") == run({kStarctl, "manual", "markdown"}).out)
      << "run: build/starctl manual markdown > docs/reference.md";
  expect_all_to_start({SOURCE_DIR "/docs/reference.md"});
}

TEST(Support, TheMatrixInTheDocsIsTheOneThatTheCataloguesGive) {
  EXPECT_EQ(contents_of(SOURCE_DIR "/docs/support.md"), run({kStarctl, "manual", "support"}).out)
      << "run: build/starctl manual support > docs/support.md";
}

}  // namespace
}  // namespace starctl

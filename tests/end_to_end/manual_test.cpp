#include <set>

#include "core/os/files.h"
#include "core/text.h"
#include "tests/support/invented_job.h"
#include "tests/support/lab_fixture.h"

// Runs the commands of README.md and docs/, as they are written there, in the default lab.
namespace starctl {
namespace {

const std::set<std::string> kWalkthroughs = {"first-cluster.md", "on-call.md"};

// Indented lines, and those in a table that have flags.
std::vector<std::string> commands_in(const std::string& file) {
  std::vector<std::string> commands;
  const std::string text = contents_of(file);
  for (const auto line : split_lines(text)) {
    auto command = trim(line.substr(0, line.find("  #")));
    if (line.starts_with("| ") && line.ends_with("` |") && contains(line, "`starctl ") && contains(line, " -o ")) {
      command = line.substr(line.find("`starctl ") + 1);
      command = command.substr(0, command.find('`'));
    } else if (!line.starts_with("    ") || contains(line, "starlab")) {
      continue;
    }
    if (command.starts_with("starctl ") || contains(command, " starctl ")) commands.emplace_back(command);
  }
  return commands;
}

class Manual : public LabTest {
 protected:
  void SetUp() override {
    LabTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    scratch_.write("home/slurm-4242.out", invented::start_up() + invented::steps() + invented::timeouts_but(3));
    scratch_.write("home/dmesg/gpu01.log", "[    0.000000] Linux version 6.1.0\n");
    // Stand-ins for the tools that the examples pipe from or run under.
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
cp -r /run/starlab/cluster.yaml /run/starlab/cables.csv /run/starlab/*profile* plan; cp -r plan/* .; cp cables.csv cabling.csv
echo '[  100.0] NVRM: Xid (PCI:0000:1b:00): 79, pid=1, GPU has fallen off the bus.' >ticket.txt)sh");
    ASSERT_EQ(prepared.status, 0) << prepared.err;
  }

  // With the lab's SSH configuration as the system's, so that no command needs -F.
  Ran type(const std::string& line, const std::string& limit = "") const {
    return run(inside({"env", "-C", scratch_ / "home", "-u", "SSH_AUTH_SOCK", "LIMIT=" + limit,
                       "XDG_STATE_HOME=" + scratch_ / "state", "STARCTL_STATE_DIR=" + scratch_ / "state",
                       fmt::format("PATH={}:{}", scratch_ / "bin", environment_value("PATH")), "unshare", "-m", "bash",
                       "-c", fmt::format("mount --bind {} /etc/ssh/ssh_config && {}", kLabSshConfig, line)}));
  }

  std::string follow(const std::string& page) const {
    std::string story;
    for (const auto& command : commands_in(fmt::format("{}/docs/{}", SOURCE_FOLDER, page))) {
      const Ran ran = type(command);
      story += fmt::format("$ {}\n{}{}exit {}\n", command, ran.out, ran.status == 2 ? ran.err : "", ran.status);
    }
    return story;
  }

  // A command that would go on gets a Ctrl-C. None may be refused as bad usage or input.
  void expect_all_to_start(const std::vector<std::string>& files) const {
    const Ran prepared = type(R"sh(set -e; mkdir profiles; cp cables.csv cabling.xlsx; cp cables.csv ibnetdiscover.txt
starctl validate -i plan --playbook quick --out OLD; starctl diagnose -i plan --out runs/first; ln -s runs/first RUN; cp RUN/probes.csv pingmesh.csv
starctl report RUN -o handover.html; starctl plan ranks -i plan >today.hostfile; starctl plan ranks -i plan --json >paths.json
for design in clos dual-plane zcube; do cp -r plan $design; done; cp -a . ../pristine)sh");
    ASSERT_EQ(prepared.status, 0) << prepared.out << prepared.err;
    std::set<std::string> tried;
    for (const auto& file : files) {
      for (const auto& command : commands_in(file)) {
        if (!tried.insert(command).second) continue;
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

TEST_F(Manual, AFirstClusterGoesFromASheetToAReport) {
  type("rm -r plan profiles");
  const std::string story = follow("first-cluster.md");
  EXPECT_THAT(story, AllOf(HasSubstr("48 cables as planned"), Not(HasSubstr("exit 2")), Not(HasSubstr("exit 1")),
                           Not(HasSubstr("exit 3"))));
  EXPECT_THAT(contents_of(scratch_ / "home/handover.html"), HasSubstr("Acceptance report"));
}

TEST_F(Manual, TheOnCallPageTakesABadCableOut) {
  inject({"loss", "leaf1:Ethernet64", "--rate", "5%"});
  const std::string story = follow("on-call.md");
  EXPECT_THAT(story, AllOf(HasSubstr("Culprit: cable leaf1:Ethernet64"), Not(HasSubstr("exit 2"))));
  EXPECT_TRUE(is_shut("leaf1", "Ethernet64") || is_shut("spine1", "Ethernet0")) << story;
}

TEST_F(Manual, EveryCommandOfTheOtherPagesStarts) {
  auto files = matching_paths(SOURCE_FOLDER "/docs/*.md");
  std::erase_if(files, [](const auto& file) {
    return kWalkthroughs.contains(base_name(file)) || file.ends_with("/reference.md");
  });
  files.emplace_back(SOURCE_FOLDER "/README.md");
  expect_all_to_start(files);
}

TEST_F(Manual, TheReferenceIsCurrentAndEveryHelpsExampleStarts) {
  EXPECT_TRUE(contents_of(SOURCE_FOLDER "/docs/reference.md") == run({kStarctl, "manual", "markdown"}).out)
      << "run: build/starctl manual markdown > docs/reference.md";
  expect_all_to_start({SOURCE_FOLDER "/docs/reference.md"});
}

}  // namespace
}  // namespace starctl

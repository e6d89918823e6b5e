#include <filesystem>
#include <set>

#include "core/text.h"
#include "tests/support/invented_job.h"
#include "tests/support/lab_fixture.h"

namespace starctl {
namespace {

Report report_of(const Words& arguments) { return Report(run(Words{kStarctl, "report", "--json"} + arguments)); }

void expect_fits_the_schema(const Report& report) {
  const Scratch scratch;
  const Ran checked = run({"/usr/bin/python3", "-m", "jsonschema", "-i", scratch.write("report.json", report.ran().out),
                           scratch.write("schema.json", run({kStarctl, "report", "--schema"}).out)});
  if (contains(checked.err, "No module named")) return lacks("python3-jsonschema");
  EXPECT_EQ(checked.status, 0) << checked.err.substr(0, 2000);
}

class FabricHandover : public LabTest {
 protected:
  std::string accepted_run(const std::string& name, const Words& more = {}) {
    const std::string playbook = scratch_.write("site.yaml",
                                                "version: 1\nname: site\nprofiles: required\nstages: [{run: login}, "
                                                "{run: checks}, {run: links}, {run: sweep}]\n");
    validate(Words{"--out", scratch_ / name} +
             (more.empty() || more[0] != "--rerun-failed" ? Words{"--playbook", playbook} : Words{}) + more);
    return scratch_ / name;
  }

  Report handover(const Words& arguments) {
    const std::string terms = scratch_.write("terms.yaml", R"(version: 1
customer: Bluebird Research
equipment: [{kind: gpu, model: H100, count: 128}]
stages: [{run: checks, sample: 300ms}, {run: links, sample: 300ms}, fabric]
not_required: {bit_error_test: The switches have no PRBS}
max_age: 1d
)");
    return report_of(arguments + Words{"--terms", terms});
  }

  // Returns the exit status of the customer's check of the signature.
  int check_signature(const std::string& file) {
    scratch_.write("signers", "supplier " + contents_of(scratch_ / "key.pub"));
    return run({"env", "-C", scratch_ / "", "sh", "-c",
                "ssh-keygen -Y verify -f signers -I supplier -n file -s \"$0.sig\" <\"$0\"", file})
        .status;
  }
};

TEST_F(FabricHandover, RunsOfSeveralDaysBecomeOneAcceptanceThatCanBeVerified) {
  inject({"mtu", "gpu03:rail1"});
  const std::string first = accepted_run("first", {"--hosts", "gpu[01-09]"});
  const std::string second = accepted_run("second", {"--hosts", "gpu[08-15]"});
  EXPECT_THAT(contents_of(first + "/report.html"), AllOf(HasSubstr("REJECTED"), HasSubstr("gpu[10-16]")));
  const Report rejected = handover({second, first, "-o", scratch_ / "punch.csv", "--list", "punch"});
  EXPECT_EQ(
      fmt::format("{} {} {}", rejected.status(), rejected.at("/acceptance"), rejected.at("/never_tested/0/hosts")),
      R"(1 rejected ["gpu16"])");
  EXPECT_THAT(contents_of(scratch_ / "punch.csv"), HasSubstr("port.mtu,fail"));
  const std::string waivers = scratch_.write(
      "waivers.yaml",
      "version: 1\nwaivers:\n  - &agreed {check: port.mtu, reason: agreed, expires: 2999-01-01, approver: Wren}\n"
      "  - {<<: *agreed, check: 'link.*'}\n  - {<<: *agreed, check: 'rdma.*'}\n  - {<<: *agreed, check: 'fabric.*'}\n");
  EXPECT_EQ(handover({second, first, "--waivers", waivers}).at("/acceptance"), "incomplete");

  run(lab("mend"));
  const std::string repair = accepted_run("repair", {"--rerun-failed", first});
  const Report nearly = handover({first, second, repair, "--compare", first});
  EXPECT_EQ(fmt::format("{} {}", nearly.status(), nearly.at("/acceptance")), "3 incomplete") << nearly.at("/reasons");
  EXPECT_THAT(nearly.at("/comparison/fixed"), HasSubstr("port.mtu"));
  expect_fits_the_schema(nearly);

  const Words runs = {first, second, repair, accepted_run("last", {"--hosts", "gpu01,gpu16"})};
  ASSERT_EQ(run({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", scratch_ / "key"}).status, 0);
  scratch_.write("handover.html.sig", "of an earlier report");
  const Report accepted = handover(
      runs + Words{"--sign", scratch_ / "key", "-o", scratch_ / "handover.html", "-o", scratch_ / "junit.xml"});
  EXPECT_EQ(fmt::format("{} {}", accepted.status(), accepted.at("/acceptance")), "0 accepted")
      << accepted.at("/reasons");
  expect_fits_the_schema(accepted);
  EXPECT_THAT(accepted.at("/repaired"), HasSubstr("port.mtu"));
  EXPECT_EQ(check_signature("handover.html"), 0);
  scratch_.write("junit.xml.sig", contents_of(scratch_ / "handover.html.sig"));
  EXPECT_NE(check_signature("junit.xml"), 0);
  EXPECT_EQ(report_of(runs).status(), 3);  // the built-in terms need every stage
  EXPECT_EQ(
      run({"xmllint", "--xpath", "count(//testcase) = /testsuites/@tests and not(//failure)", scratch_ / "junit.xml"})
          .out,
      "true\n");
  EXPECT_EQ(handover(runs + Words{"--verify", scratch_ / "handover.html"}).status(), 0);
  EXPECT_EQ(handover({first, "--verify", scratch_ / "handover.html"}).at("/reports/0/matches"), "false");

  const Report redacted = handover(runs + Words{"--redact", "--compare", first, "-o", scratch_ / "ticket.html"});
  const std::string ticket = redacted.ran().out + contents_of(scratch_ / "ticket.html");
  for (const char* secret : {"gpu0", "gpu1", "gpu[", "leaf1", "spine[1", "198.18.", "198.19.", "STAND-IN-SERVER",
                             "16500000000", "Bluebird", "/tmp/starctl"})
    EXPECT_FALSE(contains(ticket, secret)) << ticket.substr(ticket.find(secret) - 200, 400);
  EXPECT_TRUE(contains(ticket, "28.43.2026"));
  const Words stray = {
      first, "--waivers",
      scratch_.write(
          "stray.yaml",
          "version: 1\nwaivers: [{check: port.mtu, hosts: 'abroad[1-2]', reason: r, expires: 2999-01-01}]\n")};
  EXPECT_TRUE(contains(handover(stray).ran().out, "names abroad[1-2],"));
  const std::string hidden = handover(stray + Words{"--redact"}).ran().out;
  EXPECT_TRUE(contains(hidden, "which the inventory lacks"));
  EXPECT_FALSE(contains(hidden, "abroad"));

  ASSERT_EQ(
      run(lab("exec") + Words{"--node", "gpu02", "--", "sh", "-c", "echo ANOTHER >/sys/class/dmi/id/product_serial"})
          .status,
      0);
  validate({"--hosts", "gpu02", "--out", scratch_ / "replaced", "--playbook",
            scratch_.write("hosts.yaml", "version: 1\nstages: [{run: login}, {run: checks}]\n")});
  const Report replaced = handover(runs + Words{scratch_ / "replaced"});
  EXPECT_EQ(fmt::format("{} {}", replaced.status(), replaced.at("/never_tested/0/hosts")), R"(3 ["gpu02"])")
      << replaced.at("/reasons");
}

class SealedRun : public testing::Test {
 protected:
  void SetUp() override {
    const std::string log =
        scratch_.write("slurm-77.out", invented::start_up() + invented::steps() + invented::retry_exceeded(0, 4) +
                                           invented::timeouts_but());
    run({kStarctl, "diagnose", "--log", log, "--out", dir_});
  }

  Scratch scratch_;
  std::string dir_ = scratch_ / "run";
};

TEST_F(SealedRun, AnyChangeOfItsFilesShows) {
  EXPECT_EQ(run({"env", "-C", dir_, "sha256sum", "-c", "SHA256SUMS"}).status, 0);
  EXPECT_EQ(report_of({"--verify", dir_ + "/report.html"}).status(), 0);
  for (const auto& [change, problem] : {std::pair("echo >>run.json", "run.json was changed"),
                                        {"rm result.json", "result.json is missing"},
                                        {"truncate -s -1 evidence.jsonl.zst", "evidence.jsonl.zst was changed"},
                                        {"touch probes.csv", "probes.csv was added"}}) {
    run({"env", "-C", scratch_ / "", "sh", "-c", fmt::format("rm -rf copy; cp -r run copy; cd copy; {}", change)});
    const Report verified = report_of({"--verify", scratch_ / "copy"});
    EXPECT_EQ(fmt::format("{} {}", verified.status(), verified.at("/runs/0/problems/0")), fmt::format("1 {}", problem));
  }
  run({"env", "-C", scratch_ / "", "sh", "-c", "rm -rf copy; cp -r run copy; echo >>copy/report.html"});
  const Report edited = report_of({"--verify", scratch_ / "copy"});
  EXPECT_EQ(fmt::format("{} {}", edited.status(), edited.at("/reports/0/match")), "1 edited");
  // Whoever seals it again still cannot match the report that was signed.
  run({"env", "-C", dir_, "sh", "-c",
       "echo >>run.json; sha256sum run.json result.json evidence.jsonl.zst >SHA256SUMS"});
  EXPECT_EQ(report_of({"--verify", dir_}).status(), 0);
  EXPECT_EQ(report_of({"--verify", dir_ + "/report.html"}).status(), 1);
}

TEST(StoredRuns, AnyEditOfAReportShowsAndItsHashesCoverTermsWaiversAndVerdict) {
  const Scratch scratch;
  const std::string dir = SOURCE_DIR "/tests/fixtures/run-format-6-validate";
  for (const std::string name : {"r.html", "r.md", "r.xml", "r.json"}) {
    const Report written = report_of({dir, "-o", scratch / name});
    const std::string text = contents_of(scratch / name);
    const auto match_of = [&](const std::string& edited) {
      return report_of({dir, "--verify", scratch.write("edited", edited)}).at("/reports/0/match");
    };
    EXPECT_EQ(match_of(text), "whole") << name;
    EXPECT_EQ(match_of(written.ran().out), "whole");
    const std::string new_hashes = written.at("/fingerprint").substr(std::string("sha256").size() + 3 * 65);
    for (const auto& edited : {text + " ", replace_all(text, "gpu", "Gpu"), text.substr(1),
                               replace_all(replace_all(text, "document-sha256", ""), new_hashes, "")})
      EXPECT_EQ(match_of(edited), "edited") << name;
  }
  std::set<std::string> verdict_hashes;
  const std::string terms = scratch.write("terms.yaml", "version: 1\ncustomer: A\n");
  const std::string waivers =
      scratch.write("waivers.yaml", "version: 1\nwaivers: [{check: gpu.xid, reason: r, expires: 2999-01-01}]\n");
  for (const Words& more : {Words{}, Words{"--terms", terms}, Words{"--waivers", waivers}}) {
    verdict_hashes.insert(report_of(Words{dir} + more).at("/hashes/verdict"));
    EXPECT_EQ(report_of(Words{dir, "--verify", scratch / "r.html"} + more).status(), more.empty() ? 0 : 1);
  }
  EXPECT_EQ(verdict_hashes.size(), 3U);
}

TEST(StoredRuns, AWaiverOfEverythingStillOpensButExcusesNothingInAReport) {
  const Scratch scratch;
  const std::string stored = SOURCE_DIR "/tests/fixtures/run-format-5-acceptance";
  std::filesystem::copy(stored, scratch / "run", std::filesystem::copy_options::recursive);
  scratch.write("run/playbook.yaml",
                replace_all(contents_of(stored + "/playbook.yaml"), "check: gpu.dcgm", "check: '*'"));
  EXPECT_EQ(run({kStarctl, "validate", "--from", scratch / "run"}).status, 0);
  const std::string everything =
      scratch.write("all.yaml", "version: 1\nwaivers: [{check: '*', reason: ok, expires: 2099-01-01}]\n");
  for (const Words& arguments : {Words{scratch / "run"}, Words{stored, "--waivers", everything}}) {
    const Report report = report_of(arguments);
    EXPECT_EQ(report.status(), report_of({stored}).status());
    EXPECT_THAT(report.at("/findings"), HasSubstr("The waiver of '*' does not count"));
  }
}

TEST_F(SealedRun, IsPrivateAndItsIncidentCanBeRedacted) {
  EXPECT_EQ(run({"find", dir_, "-perm", "/077"}).out, "");
  const Report plain = report_of({dir_});
  const Report redacted = report_of({dir_, "--redact"});
  expect_fits_the_schema(redacted);
  EXPECT_EQ(redacted.at("/verdict/class"), "network");
  for (const auto& secret : {std::string("gpu0"), std::string("slurm-77"), scratch_ / ""}) {
    EXPECT_THAT(plain.ran().out, HasSubstr(secret));
    EXPECT_THAT(redacted.ran().out, Not(HasSubstr(secret)));
  }
}

TEST_F(SealedRun, ARunFromTheFutureIsNotTheNewestEvenOnceItsTimeHasCome) {
  const std::string other = scratch_ / "other";
  run({kStarctl, "diagnose", "--out", other, "--log", scratch_.write("other.log", invented::start_up())});
  const auto date = [&](const std::string& dir, const std::string& started, const std::string& written) {
    run({"env", "-C", dir, "sh", "-c",
         fmt::format("sed -i 's/\"started\": \"[^\"]*\"/\"started\": \"{}T00:00:00Z\"/' run.json; touch -d {} "
                     "run.json; sha256sum run.json result.json evidence.jsonl.zst >SHA256SUMS",
                     started, written)});
  };
  date(dir_, "2020-01-02", "2020-01-02");
  for (const char* started : {"2200-01-01", "2020-01-05"}) {
    date(other, started, "2020-01-01");
    const Report report = report_of({dir_, other});
    EXPECT_EQ(report.at("/run"), dir_);
    EXPECT_THAT(report.at("/reasons"), HasSubstr("is dated in the future"));
  }
  date(other, "2020-01-05", "2020-01-05");
  EXPECT_EQ(report_of({dir_, other}).at("/run"), other);
}

TEST(LogWithSecrets, NoneIsStoredAndItsFreeTextIsNotShared) {
  const Scratch scratch;
  const std::string log = scratch.write(
      "job.log",
      fmt::format("{}Traceback (most recent call last):\n  File \"train.py\", line 9, in load_bluebird\nValueError: "
                  "bluebird 4111 1111 at vault.acme.example refused {{'password': 'plum1'}} s3://ann:plum2@store "
                  "AWS_SECRET_ACCESS_KEY=plum3 hf_plum4plumplumplumplum\n",
                  invented::start_up()));
  run({kStarctl, "diagnose", "--log", log, "--out", scratch / "run"});
  EXPECT_THAT(run({"env", "-C", scratch / "run", "sh", "-c", "zstdcat -f *"}).out,
              AllOf(HasSubstr("bluebird"), Not(HasSubstr("plum"))));
  std::string shared =
      report_of({scratch / "run", "--redact", "-o", scratch / "r.html", "-o", scratch / "r.md"}).ran().out;
  EXPECT_THAT(shared, HasSubstr("It was raised at"));
  shared += contents_of(scratch / "r.html") + contents_of(scratch / "r.md");
  for (const char* word : {"bluebird", "acme", "4111 1111", "train.py"}) EXPECT_FALSE(contains(shared, word)) << word;
}

TEST_F(SealedRun, ItsFaultIsNotLostBesideOtherRuns) {
  const std::string sound = scratch_ / "sound";
  run({kStarctl, "diagnose", "--out", sound, "--log",
       scratch_.write("good.log", invented::start_up() + "training finished\n")});
  for (const std::string& other : {std::string(SOURCE_DIR "/tests/fixtures/run-format-6-load"), sound}) {
    EXPECT_NE(report_of({other}).status(), 1);
    const Report both = report_of({dir_, other, "-o", scratch_ / "both.html"});
    EXPECT_EQ(both.status(), 1) << both.at("/reasons");
    EXPECT_THAT(contents_of(scratch_ / "both.html"), HasSubstr(report_of({dir_}).at("/verdict/summary")));
    EXPECT_EQ(report_of({dir_, other, "--verify", scratch_ / "both.html"}).at("/reports/0/matches"), "true");
  }
}

TEST_F(SealedRun, MistakesAreNamedBeforeAnythingIsWritten) {
  const std::string stored = SOURCE_DIR "/tests/fixtures/run-format-5";
  for (const auto& [arguments, message] : std::vector<std::pair<Words, std::string>>{
           {{}, "a run directory is needed"},
           {{scratch_ / "nothing"}, "is not a run directory"},
           {{stored, "--compare", stored}, "is not older"},
           {{dir_, "-o", scratch_ / "r.html", "-o", "r.pdf"}, "the extension picks the format"},
           {{dir_, "--verify", scratch_.write("punch.csv", "device\n")}, "carries no hashes"},
           {{dir_, "--sign", "key"}, "--sign needs -o"},
           {{dir_, "-o", scratch_ / "r.html", "--sign", scratch_ / "key"}, "--sign: cannot read"},
           {{stored, "-o", scratch_ / "r.html", "--terms", scratch_.write("t.yaml", "version: 1\nsoak: 1h")},
            "t.yaml:2"},
           {{dir_, "-o", dir_ + "/run.json"}, "one of a run's own files"}}) {
    const Report refused = report_of(arguments);
    EXPECT_EQ(refused.status(), 2) << message;
    EXPECT_THAT(refused.at("/error/message"), HasSubstr(message));
  }
  EXPECT_FALSE(std::filesystem::exists(scratch_ / "r.html"));
}

// A signed report must verify under every later starctl, so neither the hashes nor their spelling may change.
TEST(StoredRuns, AReportThatWasSignedStillVerifies) {
  const Scratch scratch;
  std::filesystem::copy(SOURCE_DIR "/tests/fixtures/run-format-5", scratch / "run",
                        std::filesystem::copy_options::recursive);
  run({"env", "-C", scratch / "run", "sh", "-c", "sha256sum *.* inventory/* >SHA256SUMS"});
  const std::string page = scratch.write("signed.html",
                                         "sha256:b7e4e05feb0bbfb2fae3d5094a9575e3f86605a8a6d57fd2a0d914792365e7a1:"
                                         "6cbb4efb79ad54d855a885bf3bbcae27c6c40eeba3fe9f49582766366fe56c6c:"
                                         "3f181e84448c16dcbc1a0ca30e39709fd9ad191b1062b0fc525fb9d8222303c7");
  EXPECT_EQ(report_of({scratch / "run", "--verify", page}).status(), 0);
}

TEST(StoredRuns, EveryFormatIsReportedAndOneWithoutASealIsNotCalledIntact) {
  for (int format = 5; format <= 6; ++format) {
    const std::string dir = fmt::format("{}/tests/fixtures/run-format-{}", SOURCE_DIR, format);
    const Report report = report_of({dir});
    EXPECT_GT(report.size("/findings"), 0U) << report.ran().err;
    EXPECT_EQ(report.at("/runs/0/seal"), "unsealed");
    EXPECT_EQ(report_of({"--verify", dir}).status(), 3);
  }
}

}  // namespace
}  // namespace starctl

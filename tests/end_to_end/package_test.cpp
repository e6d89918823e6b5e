#include <filesystem>

#include "core/text.h"
#include "tests/support/lab_fixture.h"

namespace starctl {
namespace {

class Package : public LabTest {
 protected:
  Words lab_arguments() override {
    return generated({"clos", "--servers", "4", "--rails", "1", "--radix", "4", "--os", "linux"});
  }

  std::string shell(const std::string& script) const {
    const Ran ran = run({"env", "-C", scratch_ / "", "bash", "-ec", script});
    EXPECT_EQ(ran.status, 0) << script << '\n' << ran.err;
    return ran.out + ran.err;
  }
};

TEST_F(Package, HoldsAProgramThatNamesABadCableWithAnAgentForOldHosts) {
  if (!std::filesystem::exists(BUILD_DIR "/portable/bin/starctl"))
    return lacks("conda-forge's compiler for glibc 2.28");
  shell("cpack --config " BUILD_DIR "/CPackConfig.cmake -B . && dpkg-deb -x starctl_*.deb root");
  EXPECT_THAT(shell("dpkg-deb -f starctl_*.deb Depends"),
              AllOf(HasSubstr("libssh-4"), HasSubstr("libcurl4"), Not(HasSubstr("hwloc"))));
  EXPECT_EQ(shell("cmake --install " BUILD_DIR
                  " --prefix prefix >/dev/null; diff <(cd prefix; find . | sort) <(cd root/usr; find . | sort)"),
            "");

  inject({"loss", "gpu02:rail0", "--rate", "20%"});
  const Report report(run(inside({"env", "-C", "/", scratch_ / "root/usr/bin/starctl", "diagnose", "--json", "-i",
                                  kLabInventory, "-F", kLabSshConfig, "--state-dir", scratch_ / "state"})));
  EXPECT_THAT(report.culprits(), ElementsAre(HasSubstr("gpu02:rail0"))) << report;

  // The agent as it arrived on a host.
  const std::string linking = on("gpu01", "readelf -dV /var/tmp/starctl-0/agent-*");
  EXPECT_THAT(linking, AllOf(HasSubstr("GLIBC_2.2"),
                             Not(testing::ContainsRegex("GLIBC_2\\.(29|[3-9][0-9])|GLIBCXX|RPATH|RUNPATH"))));
  EXPECT_THAT(shell("root/usr/bin/starctl --version"), testing::ContainsRegex("glibc 2\\.(1[0-9]|2[0-8]) or later"));

  EXPECT_EQ(shell("man --warnings -l root/usr/share/man/man1/starctl.1.gz >page; grep -c -e '--rerun-failed RUN' -e "
                  "'^EXIT STATUS' page"),
            "2\n");
  EXPECT_EQ(shell("source root/usr/share/bash-completion/completions/starctl\n"
                  "offer() { COMP_WORDS=(starctl \"$@\") COMP_CWORD=$#; _starctl; echo \"${COMPREPLY[@]}\"; }\n"
                  "offer re; offer probe p; offer probe prbs -i plan --ap; offer validate -i ''"),
            "restore report\nping paths prbs\n--apply\n\n");
  // zsh's own completion, on a terminal.
  EXPECT_THAT(shell(R"sh(zsh -fc 'zmodload zsh/zpty; zpty z zsh -f
zpty -w z "fpath=($PWD/root/usr/share/zsh/vendor-completions \$fpath); autoload compinit; compinit -uD; starctl() { echo ran:\$*:; }"
zpty -w z "$(printf "starctl inventory disc\t--dep\t")"; zpty -r z said "*ran:i*:"; echo $said')sh"),
              HasSubstr("ran:inventory discover --depth:"));
}

}  // namespace
}  // namespace starctl

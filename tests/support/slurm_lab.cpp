#include "tests/support/slurm_lab.h"

#include <filesystem>

#include "core/escape.h"
#include "core/text.h"
#include "tests/lab/logins.h"

namespace starctl {

void SlurmLabTest::SetUp() {
  if (!std::filesystem::exists("/usr/sbin/slurmd") || !std::filesystem::exists("/usr/sbin/munged"))
    return lacks("slurmd and munged");
  LabTest::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  const auto address_of = [&](const char* host) {
    return on(host, "ip -o -4 address show labmgmt0 | awk -F'[ /]+' '{print $4}'");
  };
  const std::string first = address_of("gpu01");
  const std::string settings = fmt::format(
      "ClusterName=lab\nSlurmctldHost=gpu01({})\nNodeName=gpu01 NodeAddr={}\nNodeName=gpu02 "
      "NodeAddr={}\nSlurmUser=root\nStateSaveLocation=/var/slurm\nSlurmdSpoolDir=/var/slurm\nProctrackType=proctrack/"
      "linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nMailProg=/bin/true\nPartitionName=all Nodes=ALL Default=YES\n",
      first, first, address_of("gpu02"));
  // The lab's logins can look only into processes with no more capabilities than their own.
  for (const char* host : {"gpu01", "gpu02"}) {
    on(host, fmt::format("mkdir -p /etc/slurm /var/slurm /run/munge /var/lib/munge /var/log/munge; printf %s {} "
                         ">/etc/slurm/slurm.conf; echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf; (umask 077; "
                         "printf %064d 7 >/var/slurm/key); munged --force --key-file /var/slurm/key; [ $(hostname) != "
                         "gpu01 ] || slurmctld; {} slurmd",
                         shell_quote(settings), lab::kWithoutPowers));
  }
}

std::string SlurmLabTest::start_job(const std::string& script) const {
  const std::string id = on("gpu01", fmt::format("cd /tmp; sbatch --parsable -N2 --wrap {}",
                                                 shell_quote("srun -l sh -c " + shell_quote("echo began; " + script))));
  EXPECT_TRUE(becomes_true(
      Millis(60'000), [&] { return on("gpu01", fmt::format("grep -sc began /tmp/slurm-{}.out || true", id)) == "2"; }));
  return id;
}

}  // namespace starctl

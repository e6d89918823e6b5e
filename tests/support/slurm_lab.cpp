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
  const std::string settings = concat(
      "ClusterName=lab\nSlurmctldHost=gpu01(", first, ")\nNodeName=gpu01 NodeAddr=", first,
      "\nNodeName=gpu02 NodeAddr=", address_of("gpu02"),
      "\nSlurmUser=root\nStateSaveLocation=/var/slurm\nSlurmdSpoolDir=/var/slurm\nProctrackType=proctrack/linuxproc\n"
      "TaskPlugin=task/none\nMpiDefault=none\nMailProg=/bin/true\nPartitionName=all Nodes=ALL Default=YES\n");
  // The lab's logins can look only into processes with no more capabilities than their own.
  for (const char* host : {"gpu01", "gpu02"}) {
    on(host, concat("mkdir -p /etc/slurm /var/slurm /run/munge /var/lib/munge /var/log/munge; printf %s ",
                    shell_quote(settings),
                    " >/etc/slurm/slurm.conf; echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf; "
                    "(umask 077; printf %064d 7 >/var/slurm/key); munged --force --key-file /var/slurm/key; "
                    "[ $(hostname) != gpu01 ] || slurmctld; ",
                    lab::kWithoutPowers, " slurmd"));
  }
}

std::string SlurmLabTest::start_job(const std::string& script) const {
  const std::string id = on("gpu01", concat("cd /tmp; sbatch --parsable -N2 --wrap ",
                                            shell_quote("srun -l sh -c " + shell_quote("echo began; " + script))));
  EXPECT_TRUE(becomes_true(
      Millis(60'000), [&] { return on("gpu01", concat("grep -sc began /tmp/slurm-", id, ".out || true")) == "2"; }));
  return id;
}

}  // namespace starctl

#include <filesystem>

#include "core/escape.h"
#include "core/text.h"
#include "tests/support/results.h"
#include "tests/support/slurm_lab.h"

namespace starctl {
namespace {

const Words kThreeHostsOfTwoRails = {"clos", "--servers", "3", "--rails", "2",    "--servers-per-leaf",
                                     "3",    "--spines",  "3", "--os",    "linux"};

class FabricAndSlurm : public SlurmLabTest {
  Words lab_arguments() override { return generated(kThreeHostsOfTwoRails); }

 protected:
  std::string drained() const { return on("gpu01", "sinfo -hN -t drain -o '%N %E'"); }
};

TEST_F(FabricAndSlurm, AHostIsDrainedUnderItsJobAndItsRailOnlyAfterIt) {
  edit_plan("$a scheduler: {type: slurm, host: gpu01}");
  const std::string job = start_job("sleep 600");
  const Report refused = perform("isolate", {"gpu02:rail1", "--apply"});
  EXPECT_EQ(refused.status(), 4);
  EXPECT_EQ(refused.at("/changes/0/jobs/0"), "job 1 (wrap, of root) on gpu[01-02]") << refused;
  EXPECT_EQ(change("isolate", {"gpu02", "--reason", "it's $(hot)"}), "done");
  EXPECT_EQ(drained(), "gpu02 starctl: it's $(hot)");
  EXPECT_EQ(on("gpu01", "squeue -ho %T"), "RUNNING");
  EXPECT_EQ(change("isolate", {"gpu01"}), "refused hosts");

  on("gpu01", fmt::format("scancel {}; while squeue -h | grep -q .; do sleep 0.1; done", job));
  EXPECT_EQ(change("isolate", {"gpu02:rail1"}), "done");
  EXPECT_EQ(change("restore", {"gpu02"}), "refused state");
  EXPECT_EQ(change("restore", {"gpu02:rail1"}), "done");
  inject({"gpu-ecc", "gpu02"});
  EXPECT_EQ(change("restore", {"gpu02"}), "reversed");
  EXPECT_THAT(drained(), HasSubstr("gpu02 starctl: "));
  run(lab("mend"));
  EXPECT_EQ(change("restore", {"gpu02"}), "done");
  EXPECT_EQ(drained(), "");
}

TEST_F(FabricAndSlurm, AnAdministratorsDrainStaysAndASilentSchedulerRefuses) {
  edit_plan("$a scheduler: {type: slurm, host: gpu01}");
  EXPECT_EQ(change("isolate", {"gpu02"}), "done");
  on("gpu01", "scontrol update NodeName=gpu02 State=DRAIN Reason=firmware");
  change("restore", {"gpu02"});
  EXPECT_EQ(change("isolate", {"gpu02"}), "unchanged");
  EXPECT_EQ(drained() + isolated(), "gpu02 firmware");

  on("gpu01", "rm /etc/slurm/slurm.conf; echo ClusterName >/etc/slurm/slurm.conf");
  EXPECT_EQ(change("isolate", {"gpu03:rail1"}), "refused jobs");
}

TEST_F(FabricAndSlurm, AJobThatStartsDuringTheProbesKeepsItsRail) {
  edit_plan("$a scheduler: {type: slurm, host: gpu01}");
  Running isolate(command("isolate", {"gpu02:rail1", "--apply"}));
  isolate.await_output("started");

  on_controller("pkill -STOP -x starctl");
  start_job("sleep 600");
  on_controller("pkill -CONT -x starctl");

  const Report report(isolate.finish());
  EXPECT_EQ(report.at("/changes/0/refusals/0/guard"), "jobs") << report;
  EXPECT_EQ(on("gpu02", "cat /sys/class/net/rail1/carrier") + isolated(), "1gpu02 out");

  on("gpu01", "scontrol update NodeName=gpu02 State=DOWN Reason='starctl: as after a reboot'");
  EXPECT_THAT(perform("restore", {"gpu02", "--apply"}).at("/changes/0/summary"),
              HasSubstr("Slurm has marked gpu02 as down"));
}

TEST_F(FabricAndSlurm, OneStepCarriesEveryAgentWithNoLoginToAHost) {
  const std::string job = on(
      "gpu01",
      "cd /tmp; sbatch --parsable -N2 --wrap 'sleep 600'; until squeue -ho %T | grep -q RUNNING; do sleep 0.1; done");
  on_controller("install " + kStarctl +
                " /run/starlab/cluster.yaml /run/starlab/cables.csv /run/starlab/profile.yaml /run/starlab/wires/; sed "
                "-i s,/run/starlab/,, /run/starlab/wires/cluster.yaml");
  for (const char* host : {"gpu01", "gpu02"}) inject({"refuse-key", host});
  const auto in_allocation = [&](const std::string& name, const Words& more) {
    return Report(
        run(lab("exec") +
            Words{"--node", "gpu01", "--", "env", "SLURM_JOB_ID=" + job, "HOME=/tmp", "/run/wires/starctl", name} +
            Words{"--via", "slurm", "--json", "-i", "/run/wires", "-F", "none"} + more));
  };
  const Report said = in_allocation(
      "exec", {"--hosts", "gpu[01-03]", "--", "hostname; echo $SLURM_STEP_ID; seq 30000 | tr -d '\\n' >&2; exit 3"});
  EXPECT_EQ(said.at(said.group_of("gpu02") + "/stdout") + said.at(said.group_of("gpu02") + "/exit_status"),
            "gpu02\n0\n3")
      << said;
  EXPECT_EQ(said.at(said.group_of("gpu01") + "/stdout"), "gpu01\n0\n");
  EXPECT_THAT(said.at(said.group_of("gpu03") + "/error"), HasSubstr("not in the Slurm allocation"));

  // Slurm gives srun's input to every node. Here the jobs are root's, so sudo is a stand-in that tells what it read.
  on("gpu01", R"sh(mkdir /run/wires/bin; cd /run/wires/bin
printf '#!/bin/bash\nexec /usr/bin/srun "$@" < <(tee /tmp/broadcast 2>/dev/null)\n' >srun
printf '#!/bin/sh\necho 1000\n' >id
printf '#!/bin/sh\n[ "$1" = -S ] && exec tr a-z A-Z\n' >sudo
chmod +x *)sh");
  const Report raised(run(lab("exec") + Words{"--node",
                                              "gpu01",
                                              "--",
                                              "env",
                                              "SLURM_JOB_ID=" + job,
                                              "HOME=/tmp",
                                              "PATH=/run/wires/bin:/usr/bin:/bin",
                                              "STARCTL_SUDO_PASSWORD=plum-tree",
                                              "/run/wires/starctl",
                                              "exec",
                                              "--via",
                                              "slurm",
                                              "--json",
                                              "-F",
                                              "none",
                                              "--hosts",
                                              "gpu02",
                                              "--sudo",
                                              "--",
                                              "true"}));
  EXPECT_EQ(raised.at("/groups/0/stdout"), "PLUM-TREE\n") << raised;
  EXPECT_EQ(on("gpu01", "grep -ac plum-tree /tmp/broadcast || true; grep -ac '^@[0-9a-f]* secret' /tmp/broadcast"),
            "0\n1");

  inject({"gpu-ecc", "gpu02"});
  const Report checked = in_allocation("validate", {"--hosts", "gpu[01-02]", "--playbook", "quick"});
  ASSERT_EQ(checked.status(), 1) << checked;
  EXPECT_EQ(checked.devices("gpu.ecc_errors", Status::fail), "gpu02") << checked;
  EXPECT_EQ(checked.devices("gpu.ecc_errors", Status::pass), "gpu[01-02]");
  EXPECT_TRUE(becomes_true(Millis(20'000),
                           [&] { return on("gpu01", "squeue -hs -o %j") == "batch" && agents_running() == 0; }));
}

// conda-forge's kube-apiserver and etcd, on the lab's controller.
class Kubernetes : public LabTest {
  Words lab_arguments() override { return plain_hosts("gpu[01-02]"); }

 protected:
  static constexpr const char* kPrograms = BUILD_DIR "/kubernetes/bin";

  void SetUp() override {
    if (!std::filesystem::exists(fmt::format("{}/kube-apiserver", kPrograms)))
      return lacks("kube-apiserver and etcd, from conda-forge");
    LabTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    on_controller(fmt::format("mkdir /run/starlab/kube; cd /run/starlab/kube; PATH={}{}", kPrograms, R"(:$PATH
      echo secret,admin,1,system:masters >tokens; openssl genrsa -out key 2048 2>/dev/null
      setsid etcd --data-dir data --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 >etcd.log 2>&1 </dev/null &
      setsid kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certs --token-auth-file tokens --bind-address 127.0.0.1 \
        --advertise-address 198.18.0.1 --service-account-key-file key --service-account-signing-key-file key \
        --service-account-issuer https://lab --disable-admission-plugins ServiceAccount >api.log 2>&1 </dev/null &
      printf '%s\n' 'current-context: c' 'contexts: [{name: c, context: {cluster: k, user: u}}]' 'users: [{name: u, user: {token: secret}}]' \
        'clusters: [{name: k, cluster: {server: "https://127.0.0.1:6443", certificate-authority: certs/apiserver.crt}}]' >config)"));
    ASSERT_TRUE(becomes_true(Millis(120'000), [&] { return contains(ask("namespaces/default"), "Active"); }));
    for (const char* node : {"gpu01", "gpu02"})
      ask("nodes", fmt::format(R"({{"metadata":{{"labels":{{"kubernetes.io/os":"linux"}},"name":"{}"}}}})", node));
    inventory_ =
        scratch_.write("cluster.yaml", on_controller(fmt::format("grep -v profile {}", kLabInventory)) +
                                           "\nscheduler: {type: kubernetes, kubeconfig: /run/starlab/kube/config}\n");
  }

  std::string ask(const std::string& path, const std::string& body = "", const std::string& more = "") const {
    return on_controller(fmt::format(
        "curl -sk --noproxy '*' -H 'Authorization: Bearer secret' {}{} https://127.0.0.1:6443/api/v1/{} || true",
        more.empty() ? "-H 'Content-Type: application/json'" : more, body.empty() ? "" : " -d " + shell_quote(body),
        path));
  }
};

TEST_F(Kubernetes, ANodeIsTaintedWithItsReasonAndAnothersCordonAndTaintsStay) {
  const auto patch = [&](const std::string& node, const std::string& body) {
    ask("nodes/" + node, body, "-X PATCH -H 'Content-Type: application/merge-patch+json'");
  };
  const auto cordon = [&](const std::string& node, const std::string& wanted) {
    patch(node, fmt::format(R"({{"spec":{{"unschedulable":{}}}}})", wanted));
  };
  const auto is_cordoned = HasSubstr(R"("unschedulable": true)");
  const auto is_tainted = HasSubstr(R"("key": "starctl/isolated")");
  patch("gpu01", R"({"spec":{"taints":[{"key":"site/pool","value":"123","effect":"NoExecute"}]}})");
  EXPECT_EQ(perform("isolate", {"gpu01"}).status(), 0);
  EXPECT_THAT(ask("nodes/gpu01"), Not(is_tainted));
  EXPECT_EQ(change("isolate", {"gpu01", "--reason", "a \"fan\""}), "done");
  EXPECT_THAT(ask("nodes/gpu01"), AllOf(is_tainted, HasSubstr(R"(starctl: a \"fan\")")));
  EXPECT_EQ(change("restore", {"gpu01"}), "done");
  EXPECT_THAT(ask("nodes/gpu01"), AllOf(Not(is_tainted), Not(is_cordoned), HasSubstr(R"("value": "123")")));

  change("isolate", {"gpu01"});
  cordon("gpu01", "true");
  EXPECT_THAT(perform("restore", {"gpu01", "--apply"}).at("/changes/0/summary"), HasSubstr("by someone else"));
  EXPECT_THAT(ask("nodes/gpu01"), AllOf(is_cordoned, Not(is_tainted)));
  cordon("gpu01", "false");

  // An isolation that was made with a cordon, and is still in the journal.
  change("isolate", {"gpu01"});
  patch("gpu01?fieldManager=starctl", R"({"spec":{"taints":null,"unschedulable":true}})");
  EXPECT_EQ(change("restore", {"gpu01"}), "done");
  EXPECT_THAT(ask("nodes/gpu01"), Not(is_cordoned));

  cordon("gpu02", "true");
  EXPECT_EQ(change("isolate", {"gpu02"}) + change("restore", {"gpu02"}), "unchangedunchanged");
  EXPECT_THAT(ask("nodes/gpu02"), is_cordoned);

  on_controller("sed -i s/secret/wrong/ /run/starlab/kube/config");
  EXPECT_THAT(perform("isolate", {"gpu01", "--apply"}).at("/changes/0/summary"), HasSubstr("HTTP 401"));
}

}  // namespace
}  // namespace starctl

#include "devices/kubernetes/kubeconfig.h"
#include "devices/slurm/slurm_state.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

TEST(SlurmState, TellsWhoseDrainItIsAndAssumesAJobThatSqueueHides) {
  const SchedulerState state = must(read_slurm_state(
      "NodeName=a State=IDLE+DRAIN Reason=starctl: fan [root@2026-01-01T00:00:00]\nNodeName=b State=DOWN* Reason=Not "
      "responding [slurm@x]\n"
      "NodeName=c State=DOWN Reason=repair [ops@x]\nNodeName=d.hall State=MIXED\nNodeName=e State=ALLOCATED\n",
      "7|e|ann|train\n"));
  EXPECT_TRUE(state.nodes.at("a").is_by_starctl());
  EXPECT_FALSE(state.nodes.at("b").is_drained);
  EXPECT_TRUE(state.nodes.at("c").is_drained);
  EXPECT_EQ(state.node_named("d"), "d.hall");
  ASSERT_EQ(state.jobs.size(), 2U);
  EXPECT_THAT(state.jobs[1].hosts, ElementsAre("d.hall"));
  EXPECT_THAT(error_of(read_slurm_state("", "")), HasSubstr("no node"));
}

TEST(Kubeconfig, MergesFilesAsKubectlDoesAndRefusesPlainHttp) {
  const KubeconfigFile first{
      "/a/config",
      "current-context: c\nusers: [{name: u, user: {client-key: key.pem, exec: {command: ./login, args: [now]}}}]\n"};
  const std::string rest =
      "current-context: other\ncontexts: [{name: c, context: {cluster: k, user: u}}]\nusers: [{name: u, user: {token: "
      "t}}]\nclusters: [{name: k, cluster: {server: ";
  const KubeAccess access = must(read_kubeconfig({first, {"/b/config", rest + "'https://k:6443/'}}]"}}, ""));
  EXPECT_EQ(access.server + " " + access.key.file + " " + access.token, "https://k:6443 /a/key.pem ");
  EXPECT_THAT(access.plugin, AllOf(Contains("/a/./login"), Contains("now")));
  EXPECT_THAT(error_of(read_kubeconfig({first, {"/b/config", rest + "'http://k'}}]"}}, "")), HasSubstr("https://"));
  EXPECT_EQ(error_of(read_kubeconfig({first}, "x")), "/a/config: there is no context 'x'");
}

}  // namespace
}  // namespace starctl

#include <csignal>

#include "core/escape.h"
#include "core/text.h"
#include "tests/support/results.h"
#include "tests/support/slurm_lab.h"

namespace starctl {
namespace {

class FabricWatched : public SlurmLabTest {
 protected:
  std::string fetch(const std::string& place, const std::string& more = "") const {
    return on_controller(fmt::format("curl -s --noproxy '*' {} http://127.0.0.1:{} || true", more, place));
  }
  bool metrics_soon_contain(const std::string& metric) const {
    return becomes_true(Millis(60'000), [&] { return contains(fetch("9470/metrics"), metric); });
  }
  std::string query(const std::string& expression) const {
    return fetch("9090/api/v1/query", "--data-urlencode " + shell_quote("query=" + expression));
  }
  static Report stop(Running& watch) {
    watch.signal(SIGINT);
    return Report(watch.finish());
  }
};

TEST_F(FabricWatched, LossIsLocatedSavedPostedAndScrapedAndAgentsComeBack) {
  if (run({"sh", "-c", "command -v prometheus"}).status != 0) return lacks("prometheus");
  const std::string settings = scratch_.write(
      "prometheus.yml", "global: {scrape_interval: 1s, evaluation_interval: 1s}\nrule_files: [" SOURCE_DIR
                        "/tools/deploy/alerts.yml]\n"
                        "scrape_configs: [{job_name: starctl, static_configs: [{targets: ['127.0.0.1:9470']}]}]\n");
  on_controller("promtool check config " + settings);
  const Running prometheus(inside({"prometheus", "--config.file", settings, "--storage.tsdb.path", "/run/starlab/tsdb",
                                   "--web.listen-address", "127.0.0.1:9090"}));
  Running receiver(inside(
      {"sh", "-c",
       R"(while printf 'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n' | nc -l 127.0.0.1 9000; do :; done)"}));
  Running watch(command("watch", {"--sample", "2s", "--heal", "--webhook", "http://127.0.0.1:9000/hook"}));
  watch.await_output("48 of 48 cables from 16 hosts");

  inject({"loss", "leaf2:Ethernet80", "--rate", "10%"});
  watch.await_output("Its evidence is saved");
  receiver.await_output(R"("target":"leaf2:Ethernet80")");
  EXPECT_FALSE(is_shut("leaf2", "Ethernet80"));
  EXPECT_TRUE(becomes_true(Millis(60'000), [&] {
    return contains(query(R"(ALERTS{alertname="StarctlTransportAlert"})"), "leaf2:Ethernet80");
  }));
  on_controller("curl -s --noproxy '*' http://127.0.0.1:9470/metrics | promtool check metrics");
  const std::string panels =
      on_controller("jq -r '.panels[].targets[].expr' " SOURCE_DIR "/tools/deploy/dashboard.json");
  for (const auto expression : split_lines(panels)) {
    EXPECT_THAT(query(replace_all(expression, "$cluster", "lab")), HasSubstr(R"("status":"success")"));
    const auto name = expression.substr(expression.find("starctl_"));
    EXPECT_THAT(fetch("9470/metrics"), HasSubstr(fmt::format("# TYPE {} ", name.substr(0, name.find('{')))));
  }

  run(lab("mend"));
  inject({"down", "gpu07:rail0"});
  EXPECT_TRUE(metrics_soon_contain(R"(kind="down",target="gpu07:rail0")"));
  const int agents = agents_running();
  on_controller("kill -9 $(pgrep ^agent- | head -n 5)");
  EXPECT_TRUE(becomes_true(Millis(60'000), [&] { return agents_running() == agents; }));

  const Report report = stop(watch);
  std::string incident;
  for (std::size_t i = 0; i < report.size("/events"); ++i) {
    if (incident.empty() && report.at(fmt::format("/events/{}/event", i)) == "incident")
      incident = report.at(fmt::format("/events/{}/run", i));
  }
  EXPECT_THAT(Report(run({kStarctl, "diagnose", "--json", "--from", incident})).culprits(),
              ElementsAre("link leaf2:Ethernet80 spine2:Ethernet16"));
}

TEST_F(FabricWatched, HealingShutsNothingForAFullQueueOrAMissingRouteButStillFindsTheCable) {
  Running watch(command("watch", {"--sample", "5s", "--heal", "--apply"}));
  watch.await_output("48 of 48 cables from 16 hosts");
  inject({"congest", "leaf1:Ethernet64", "--speed", "300M", "--bursts"});
  inject({"no-route", "spine2", "--to", "gpu11:rail0"});
  EXPECT_FALSE(becomes_true(Millis(12'000), [&] { return !isolated().empty(); }));
  run(lab("mend"));
  inject({"loss", "leaf4:Ethernet72", "--rate", "10%"});
  watch.await_output("spine1:Ethernet56 is out of service; the symptom is gone");
  EXPECT_EQ(stop(watch).status(), 0);
  EXPECT_EQ(isolated(), "leaf4:Ethernet72 out");
}

TEST_F(FabricWatched, AMissingRouteRaisesAnAlertAndNothingIsShutForIt) {
  inject({"no-route", "spine2", "--to", "gpu11:rail0"});
  const Ran ran = run(command("watch", {"--time", "1s", "--heal", "--apply", "--metrics", "off"}));
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out + ran.err, HasSubstr("it has no route to gpu11:rail0"));
  EXPECT_EQ(isolated(), "");
}

class FabricOfFourSpinesWatched : public FabricWatched {
  Words lab_arguments() override { return kFourSpines; }
};

TEST_F(FabricOfFourSpinesWatched, HealingShutsAnUplinkDrainsASwitchAndAHostAndObeysTheGuards) {
  edit_plan("$a scheduler: {type: slurm, host: gpu01}");
  Running watch(command("watch", {"--sample", "5s", "--heal", "--apply"}));
  watch.await_output("48 of 48 cables from 16 hosts");
  inject({"loss", "leaf1:Ethernet64", "--rate", "10%"});
  watch.await_output("spine1:Ethernet0 is out of service; the symptom is gone");
  EXPECT_TRUE(is_shut("leaf1", "Ethernet64"));

  inject({"off", "gpu07"});
  EXPECT_TRUE(metrics_soon_contain("starctl_hosts_connected{cluster=\"lab\"} 15"));
  inject({"loss", "spine1", "--rate", "10%"});
  watch.await_output("switch spine1 is out of service");
  inject({"loss", "gpu02:rail0", "--rate", "10%"});
  watch.await_output("gpu02 is drained");
  EXPECT_FALSE(is_shut("leaf1", "Ethernet8"));
  inject({"loss", "leaf3:Ethernet88", "--rate", "10%"});
  watch.await_output("The guard 'uplinks' refuses leaf3:Ethernet88");
  EXPECT_EQ(stop(watch).status(), 0);
  EXPECT_EQ(isolated(), "leaf1:Ethernet64 out,spine1 out,gpu02 out");
}

}  // namespace
}  // namespace starctl

#include <random>

#include "core/text.h"
#include "diagnose/culprits.h"
#include "diagnose/isolation_advice.h"
#include "isolate/isolator.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const WallTime kNoon{std::chrono::hours(500'000)};

// Every port can be shut, and every host drained.
LiveState all_up(const Inventory& inventory) {
  LiveState live{std::vector(inventory.cables().size(), true), std::vector(inventory.cables().size(), true)};
  live.scheduler_kind = SchedulerKind::slurm;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    live.ports[port] = {DeviceActionKind::linux_port, inventory.owner(port).name, inventory[port].name};
    if (inventory.owner(port).is_host()) live.scheduler->nodes[inventory.owner(port).name];
  }
  return live;
}

// An independent model: the pairs of hosts that meet at a switch when both only go upwards.
std::set<std::pair<DeviceId, DeviceId>> pairs_that_meet(const Inventory& inventory, const std::vector<bool>& up) {
  std::map<DeviceId, std::set<DeviceId>> below;
  for (const Role role : {Role::host, Role::leaf, Role::spine}) {
    for (std::size_t i = 0; i < inventory.port_count(); ++i) {
      const auto port = id_at<PortId>(i);
      if (!up[i / 2] || inventory.owner(port).role != role || inventory.owner(peer_of(port)).role <= role) continue;
      const auto own = role == Role::host ? std::set{inventory.device_at(port)} : below[inventory.device_at(port)];
      below[inventory.device_at(peer_of(port))].insert(own.begin(), own.end());
    }
  }
  std::set<std::pair<DeviceId, DeviceId>> pairs;
  for (const auto& [top, hosts] : below) {
    for (const DeviceId a : hosts) {
      for (const DeviceId b : hosts) pairs.emplace(a, b);
    }
  }
  return pairs;
}

std::string guards_against(const Inventory& inventory, const std::string& target, const LiveState& live,
                           const std::vector<Isolation>& history = {}) {
  std::vector<std::string> guards;
  for (const Objection& each :
       plan_isolation(inventory, must(find_part(inventory, target)), live, history, kNoon).objections)
    guards.emplace_back(name_of(each.guard));
  return join(guards, " ");
}

Isolation out_since(const std::string& target, WallTime began) {
  return {.target = target, .state = IsolationState::out, .began = began, .changed = began};
}

std::string uplink_of(const Inventory& inventory, const std::string& leaf, std::size_t number) {
  const auto ports = inventory.ports_of(*inventory.find_device(leaf));
  return inventory.target_of(ports[ports.size() - 1 - number]);
}

// This must be true even if every possible guard is overridden, and cables fail by themselves in between.
TEST(Guards, NoSequenceOfPermittedActionsPartsTwoHosts) {
  std::size_t permitted = 0;
  std::size_t refused = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    const auto upto = [&](int most) { return 1 + static_cast<int>(random() % most); };
    const int pods = upto(2);
    const Inventory inventory = clos({pods, upto(3), 2, upto(2), upto(3), upto(2), pods > 1 ? upto(2) : 0});
    LiveState live = all_up(inventory);
    std::vector<bool> carrying = live.up;
    std::vector<Isolation> history;
    for (int step = 0; step < 30; ++step) {
      const auto port = id_at<PortId>(random() % inventory.port_count());
      if (upto(12) == 1) live.up[index_of(cable_of(port))] = carrying[index_of(cable_of(port))] = false;
      const std::string target = upto(5) == 1 ? inventory.owner(port).name : inventory.target_of(port);
      const Part part = must(find_part(inventory, target));
      const auto objections = plan_isolation(inventory, part, live, history, kNoon).objections;
      if (std::any_of(objections.begin(), objections.end(),
                      [](const Objection& each) { return !can_be_overridden(each.guard); })) {
        ++refused;
        continue;
      }
      const auto before = pairs_that_meet(inventory, carrying);
      for (const CableId cable : cables_lost_with(inventory, part)) carrying[index_of(cable)] = false;
      ASSERT_EQ(pairs_that_meet(inventory, carrying).size(), before.size())
          << "seed " << seed << ", step " << step << ": " << target;
      history.push_back(out_since(target, kNoon));
      ++permitted;
    }
  }
  EXPECT_GT(permitted, 1000U);
  EXPECT_GT(refused, 500U);
}

TEST(Guards, AQuarterOfTheUplinksAndATwentiethOfTheHostsMayGoAndAlwaysOne) {
  const Inventory wide = clos({.hosts = 20, .spines = 8});
  const LiveState live = all_up(wide);
  std::vector history = {out_since(uplink_of(wide, "leaf1", 0), kNoon), out_since("h1", kNoon)};
  EXPECT_EQ(
      guards_against(wide, uplink_of(wide, "leaf1", 1), live, history) + guards_against(wide, "h2", live, history), "");
  history.insert(history.end(), {out_since(uplink_of(wide, "leaf1", 1), kNoon), out_since("h2", kNoon)});
  EXPECT_EQ(guards_against(wide, uplink_of(wide, "leaf1", 2), live, history), "uplinks");
  EXPECT_EQ(guards_against(wide, "spine1", live, history), "uplinks");
  EXPECT_EQ(guards_against(wide, "h3", live, history), "hosts");

  const Inventory narrow = clos({.spines = 2});
  EXPECT_EQ(guards_against(narrow, "spine1", all_up(narrow)) + guards_against(narrow, "h1", all_up(narrow)), "");
}

TEST(Guards, AnInfinibandSwitchIsRefusedIfANeighbourCannotShutItsEnd) {
  const Inventory inventory = must(load_text(
      "version: 1\nhosts: [{names: 'h[1-2]'}]\nswitches:\n"
      "  - {names: 'leaf[1-2]', role: leaf, os: infiniband}\n  - {names: 'spine[1-2]', role: spine, os: infiniband}\n"
      "planes: {compute: {transport: infiniband, cables: cables.csv}}\n",
      "a_device,a_port,b_device,b_port\nh1,mlx5_0,leaf1,1\nh2,mlx5_0,leaf2,1\n"
      "leaf1,2,spine1,1\nleaf1,3,spine2,1\nleaf2,2,spine1,2\nleaf2,3,spine2,2\n"));
  LiveState live = all_up(inventory);
  EXPECT_EQ(guards_against(inventory, "spine1", live), "");
  for (const PortId port : inventory.ports_of(*inventory.find_device("leaf2"))) live.ports.erase(port);
  EXPECT_EQ(guards_against(inventory, "spine1", live), "state");
}

TEST(Guards, OnlyCablesThatProbesCrossedCountAndUntestedOnesNeedAPerson) {
  const Inventory inventory = clos();
  const std::string target = uplink_of(inventory, "leaf1", 0);
  const auto guards_with = [&](const std::vector<Forwarding>& others, const std::string& part) {
    LiveState live = all_up(inventory);
    live.forwarding.assign(inventory.cables().size(), Forwarding::seen);
    for (std::size_t i = 0; i < others.size(); ++i)
      live.forwarding[index_of(std::get<CableId>(must(find_part(inventory, uplink_of(inventory, "leaf1", i + 1)))))] =
          others[i];
    return guards_against(inventory, part, live);
  };
  using enum Forwarding;
  EXPECT_EQ(guards_with({seen, seen, seen}, target), "");
  EXPECT_EQ(guards_with({unused, seen, seen}, target), "uplinks");
  EXPECT_EQ(guards_with({unused, unused, unused}, target), "connectivity uplinks");
  EXPECT_EQ(guards_with({unused, unused, unused}, "spine4"), "connectivity uplinks");
  EXPECT_EQ(guards_with({unknown, seen, seen}, target), "symptom");
  EXPECT_EQ(guards_with({unknown, unknown, unused}, target), "uplinks symptom");
  EXPECT_EQ(guards_with({unknown, unknown, unused}, uplink_of(inventory, "leaf2", 1)), "");
  // The only spine that leaf1 was seen to reach.
  EXPECT_EQ(guards_with({unknown, unknown, unused}, uplink_of(inventory, "leaf2", 0)), "symptom");
}

TEST(Guards, LossThatMovesToTheNextUplinkIsNotGone) {
  const Inventory inventory = clos();
  const Part part = must(find_part(inventory, uplink_of(inventory, "leaf1", 0)));
  const Symptoms before{.culprits = {culprit_for(inventory, part, 0.99)}};
  const Symptoms beside{.unexplained = {must(find_part(inventory, uplink_of(inventory, "leaf1", 1)))}};
  const Symptoms far_away{.unexplained = {must(find_part(inventory, uplink_of(inventory, "leaf2", 1)))}};
  EXPECT_THAT(loss_remains(inventory, part, before, beside).value_or(""), HasSubstr("the loss is not gone"));
  EXPECT_EQ(loss_remains(inventory, part, before, far_away), std::nullopt);
  EXPECT_EQ(new_loss_beside(inventory, part, before, beside), std::nullopt);
}

TEST(Guards, WhatOnlyProbesAccuseMustLosePacketsAgain) {
  const Inventory inventory = clos();
  const auto needs_loss = [&](const Culprit& culprit, VerdictClass kind, const std::string& check) {
    RunResult result{inventory.name};
    result.verdict = Verdict{kind, "", {culprit}};
    Finding& finding = result.findings.emplace_back();
    finding.check = check;
    finding.status = Status::fail;
    finding.device = culprit.device;
    finding.component = culprit.port;
    return requests_from(inventory, result, "", kNoon).at(0).is_for_loss;
  };
  const auto culprit_at = [&](const std::string& target) {
    return culprit_for(inventory, must(find_part(inventory, target)), 0.99);
  };
  EXPECT_TRUE(needs_loss(culprit_at("h1:rail0"), VerdictClass::network, "fabric.loss"));
  EXPECT_TRUE(needs_loss(culprit_at("h1"), VerdictClass::host, "fabric.loss"));
  EXPECT_TRUE(needs_loss(culprit_at("h1"), VerdictClass::network, "fabric.path"));
  EXPECT_TRUE(needs_loss(culprit_at("spine1"), VerdictClass::network, "bgp.sessions"));
  EXPECT_FALSE(needs_loss(culprit_at("h1:rail0"), VerdictClass::network, "link.errors"));
  EXPECT_FALSE(needs_loss(culprit_at("h1"), VerdictClass::host, "gpu.ecc_errors"));
}

TEST(Guards, OnlyTheLossOfARailBreaksAJobAndAnUnreadSchedulerRefusesAnyCable) {
  const Inventory inventory = clos();
  LiveState live = all_up(inventory);
  live.scheduler->jobs.push_back({"job 7", {"h1", "h2"}});
  EXPECT_EQ(guards_against(inventory, "h1:rail0", live), "jobs");
  for (const std::string& target : {std::string("h1"), std::string("h3:rail0"), uplink_of(inventory, "leaf1", 0)})
    EXPECT_EQ(guards_against(inventory, target, live), "") << target;
  live.scheduler = Error{"no answer"};
  EXPECT_EQ(guards_against(inventory, uplink_of(inventory, "leaf1", 0), live), "jobs");
}

TEST(Guards, AProcessThatTheSchedulerDoesNotKnowIsAJobAndSoIsSilenceWithoutOne) {
  const Inventory inventory = clos();
  LiveState live = all_up(inventory);
  live.jobs_seen[*inventory.find_device("h1")] = "a process is using its GPUs";
  live.jobs_unknown[*inventory.find_device("h2")] = "nvidia-smi hangs";
  EXPECT_EQ(guards_against(inventory, "h1:rail0", live), "jobs");
  EXPECT_EQ(guards_against(inventory, "h2:rail0", live), "");
  live.scheduler_kind.reset();
  live.scheduler = SchedulerState{};
  EXPECT_EQ(guards_against(inventory, "h2:rail0", live), "jobs");
}

TEST(Guards, TheRateCountsTheLastHourAndARepeatOffenderWaitsLonger) {
  const Inventory inventory = clos();
  Isolation past = out_since("h1", kNoon - std::chrono::minutes(59));
  past.state = IsolationState::restored;
  std::vector history(20, past);
  EXPECT_EQ(guards_against(inventory, "h2", all_up(inventory), history), "rate");
  history.front().began -= std::chrono::minutes(2);
  EXPECT_EQ(guards_against(inventory, "h2", all_up(inventory), history), "");

  Isolation again = out_since("h1", kNoon);
  again.automatic = true;
  EXPECT_LT(hold_down_until(inventory, again, {}), kNoon);
  EXPECT_EQ(hold_down_until(inventory, again, {past}) - kNoon, std::chrono::seconds(5));
  EXPECT_EQ(hold_down_until(inventory, again, {past, past, past}) - kNoon, std::chrono::seconds(80));
}

TEST(Guards, ADoubtfulVerdictIsNotActedOnAndAnApplicationsNever) {
  Culprit culprit{CulpritKind::host, "h1"};
  const auto doubt_of = [&](std::size_t faults) {
    Verdict verdict{VerdictClass::host};
    verdict.culprits.assign(faults, culprit);
    const auto doubts = isolation_objections(verdict, culprit, {});
    return doubts.empty() ? "" : name_of(doubts.front().guard);
  };
  culprit.confidence = 0.89;
  EXPECT_EQ(doubt_of(1), "confidence");
  culprit.confidence = 0.99;
  EXPECT_EQ(doubt_of(3), "");
  EXPECT_EQ(doubt_of(4), "many-faults");
  culprit.alternatives.push_back({CulpritKind::host, "h2"});
  EXPECT_EQ(doubt_of(1), "ambiguity");
  EXPECT_EQ(isolation_target({VerdictClass::application}, culprit), "");
}

}  // namespace
}  // namespace starctl

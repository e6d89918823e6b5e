#pragma once

#include "playbooks/run_plan.h"
#include "reports/model/run_result.h"
#include "tests/lab/server/server_faults.h"
#include "tests/support/report.h"
#include "tests/support/results.h"

// Three stand-in servers of tests/lab/server, captured in memory and judged. A test spoils the first.
namespace starctl {

struct TestHost : lab::Server {
  explicit TestHost(std::vector<lab::Rail> its_rails = {{"rail0", Ipv4{0xC6130000}}, {"rail1", Ipv4{0xC6130002}}});

  std::map<std::string, Captured> answers{};  // by item, for those that are neither files nor a command's output
  std::map<std::string, CaptureEnd> ends{};
  std::map<std::string, std::string> redfish{};
  bool silent = false;  // it logs in, and sends nothing

  TestHost& with(std::string_view fault);
  TestHost& logs(const std::string& line);                                                    // a minute ago
  TestHost& gpu_field(std::string_view element, std::string_view from, std::string_view to);  // of GPU 3

  // Only what the real request asks for, so that a file which starctl does not read cannot make a test pass.
  Capture capture(const std::string& name, const CapturePlan& plan) const;
};

inline const std::string kBareCluster =
    "version: 1\nhosts:\n  - names: h[1-3]\nswitches:\n  - {names: leaf, role: leaf, os: none}\n"
    "planes:\n  compute:\n    transport: roce\n    cables: cables.csv\n";
inline const std::string kPlannedCluster = kBareCluster + "    speed: 400G\n    mtu: 9000\n";
inline const std::string kCablelessCluster = "version: 1\nhosts:\n  - names: h[1-3]\n";

struct TestFleet {
  TestHost first{};
  TestHost others{};
  std::string cluster = kPlannedCluster;
  std::string cables =
      "a_device,a_port,b_device,b_port\nh1,rail0,leaf,1\nh2,rail0,leaf,2\nh3,rail0,leaf,3\n"
      "h1,rail1,leaf,4\nh2,rail1,leaf,5\nh3,rail1,leaf,6\n";
  std::optional<std::string> profile = "";  // what the site's profile adds to hgx-h100
  std::string playbook = "version: 1\nprofiles: required\nstages: [{run: login}, {run: checks}]\n";
  RunPurpose purpose = kValidation;

  RunPlan plan() const;
  ClusterFacts facts(const RunPlan& plan) const;
  RunResult judged() const;
};

Finding worst_on_h1(const RunResult& result, std::string_view check);

}  // namespace starctl

#include "devices/redfish/bmc_client.h"
#include "devices/redfish/redfish.h"
#include "tests/support/redfish_server.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const BmcAccess kLogin{RedfishServer::kUser, RedfishServer::kPassword};

BmcCapture read_from(const RedfishServer& server, const BmcAccess& access = kLogin, Millis timeout = Millis(20'000)) {
  const std::atomic<bool> never{false};
  return read_bmc({.name = "h1", .bmc = server.address(), .bmc_ca = server.certificate()}, access, timeout, never);
}

std::string gap_in(const std::optional<Error>& gap) { return gap.value_or(Error{"(none)"}).message; }

TEST(Bmc, BothSchemasAndEveryPageOfTheLogAreRead) {
  const RedfishServer server({});
  const BmcFacts facts = read_bmc_capture(read_from(server));
  EXPECT_EQ(gap_in(facts.gap) + gap_in(facts.log_gap), "(none)(none)");
  EXPECT_EQ(*facts.bios, "2.1");
  EXPECT_EQ(facts.fans->at(0).reading, 9000);
  EXPECT_EQ(facts.temperatures->at(1).critical_at, 90);
  EXPECT_EQ(facts.supplies->at(0).name, "PSU 0");
  ASSERT_EQ(facts.events->size(), 3U);
  EXPECT_EQ(facts.events->back().message, "entry 3");
}

TEST(Bmc, TlsIsVerifiedUnlessTheInventorySaysOtherwise) {
  const RedfishServer server({});
  const std::atomic<bool> never{false};
  Device host{.name = "h1", .bmc = "https://" + server.address() + "/redfish/v1"};
  EXPECT_THAT(read_bmc(host, kLogin, Millis(20'000), never).error.value_or(Error{}).remedy,
              HasSubstr("bmc_tls: insecure"));
  EXPECT_EQ(server.requests(), 0);
  host.bmc_tls = TlsCheck::insecure;
  EXPECT_EQ(gap_in(read_bmc(host, kLogin, Millis(20'000), never).error), "(none)");
  host.bmc = "http://" + server.address();
  EXPECT_THAT(gap_in(read_bmc(host, kLogin, Millis(20'000), never).error), HasSubstr("not reached by HTTPS"));
}

TEST(Bmc, AWrongPasswordIsTriedOnceAndNoneIsNeverTried) {
  const RedfishServer server({});
  EXPECT_THAT(gap_in(read_from(server, {RedfishServer::kUser}).error), HasSubstr("no login was given"));
  EXPECT_EQ(server.refused_logins(), 0);
  EXPECT_THAT(gap_in(read_from(server, {RedfishServer::kUser, "wrong"}).error), HasSubstr("HTTP 401"));
  EXPECT_EQ(server.refused_logins(), 1);
}

TEST(Bmc, ABusyOneIsAskedAgainUntilTheTimeout) {
  EXPECT_EQ(gap_in(read_from(RedfishServer({.busy_replies = 2})).error), "(none)");
  EXPECT_THAT(gap_in(read_from(RedfishServer({.busy_replies = 1000}), kLogin, Millis(2000)).error),
              HasSubstr("stays busy (HTTP 503)"));
}

TEST(Bmc, AStalledReplyEndsTheWalkAndKeepsWhatCameBefore) {
  const RedfishServer server({.stalls_at = "Managers/1/LogServices/SEL/Entries?$skip=1"});
  const BmcFacts facts = read_bmc_capture(read_from(server, kLogin, Millis(2000)));
  EXPECT_THAT(gap_in(facts.log_gap), HasSubstr("did not answer within 2 s"));
  EXPECT_EQ(facts.events->size(), 1U);
}

TEST(Bmc, AMissingPageAndALinkToAnotherServerAreGaps) {
  const RedfishServer other({});
  const RedfishServer server({.resources = {{"Managers/1/LogServices/SEL/Entries?$skip=2", ""},
                                            {"Chassis", R"({"Members":[{"@odata.id":"https://)" + other.address() +
                                                            R"(/redfish/v1/Chassis/1"}]})"}}});
  const BmcFacts facts = read_bmc_capture(read_from(server));
  EXPECT_THAT(gap_in(facts.log_gap), HasSubstr("HTTP 404"));
  EXPECT_THAT(gap_in(facts.gap), HasSubstr("another server"));
  EXPECT_EQ(other.requests() + other.refused_logins(), 0);
}

}  // namespace

}  // namespace starctl

#include "devices/cumulus/nvue_actions.h"

#include "core/formats/json_tree.h"
#include "core/text.h"
#include "devices/fleet/switch_driver.h"
#include "tests/support/api_server.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

DeviceActionKind kind_named(const char* name) { return parse_enum<DeviceActionKind>(name).value(); }

NvueConfiguration nvue_with(const std::string& json) { return NvueConfiguration(must(parse_json_tree(json))); }

TEST(NvueActions, APortIsManagedOnlyIfTheAppliedRevisionListsIt) {
  const auto applied = nvue_with(R"({"interface": {"bond1,swp1-3,10": {}, "swp20s0-1,3,21s0": {}}})");
  const auto manages = [&](const char* port) {
    return applied.position_of({kind_named("nvue_port"), "leaf", port}).has_value();
  };
  for (const char* port : {"swp1", "swp3", "swp10", "swp20s1", "swp20s3", "swp21s0"})
    EXPECT_TRUE(manages(port)) << port;
  for (const char* port : {"swp4", "swp11", "swp1s0", "swp20", "swp20s2", "bond3"}) EXPECT_FALSE(manages(port)) << port;
}

TEST(NvueActions, WhatIsInAFileThatNvueIgnoresIsNotManaged) {
  const auto applied = nvue_with(R"({"interface": {"swp1": {}}, "router": {"bgp": {"enable": "on"}},
    "system": {"config": {"apply": {"ignore": {"/etc/frr/frr.conf": {}}}}}})");
  EXPECT_TRUE(applied.can_move({kind_named("nvue_port"), "leaf", "swp1"}, Position::out));
  EXPECT_FALSE(applied.can_move({kind_named("frr_traffic"), "leaf"}, Position::out));
}

TEST(NvueActions, ADrainIsSpeltAsTheReleaseSpellsIt) {
  const std::vector<DeviceAction> drain = {{kind_named("frr_traffic"), "leaf"}};
  EXPECT_THAT(nvue_with(R"({"router": {"bgp": {"enable": "on"}}})").patch_to_move(drain, Position::out),
              HasSubstr(R"("graceful-shutdown":"on")"));
  EXPECT_THAT(nvue_with(R"({"router": {"bgp": {"state": "enabled"}}})").patch_to_move(drain, Position::in_service),
              HasSubstr(R"("graceful-shutdown":"disabled")"));
}

TEST(NvueActions, NothingIsReadWhileARevisionIsBeingApplied) {
  const ApiServer server("/nvue_v1/", [](const auto& /*path*/) {
    return lab::HttpsAnswer{200, R"({"7": {"state": "reloading"}})"};
  });
  const HttpsOptions options{.origin = fmt::format("https://127.0.0.1:{}", server.port()),
                             .user = ApiServer::kUser,
                             .password = ApiServer::kPassword,
                             .ca_file = server.certificate(),
                             .timeout = Millis(30'000)};
  HttpsSwitchApi api([&] { return options; }, options.timeout);
  EXPECT_THAT(error_of(NvueConfiguration::read(api, Millis())), HasSubstr("still applying revision 7"));
}

}  // namespace
}  // namespace starctl

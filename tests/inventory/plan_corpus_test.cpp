#include <algorithm>
#include <map>

#include "checks/catalogue.h"
#include "core/text.h"
#include "devices/infiniband/ibnetdiscover.h"
#include "devices/infiniband/subnet_survey.h"
#include "playbooks/inventory/plan_source.h"
#include "tests/support/corpus.h"
#include "tests/support/designs.h"
#include "tests/support/inspected.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl {
namespace {

class PlanCorpus : public CorpusTest {
 protected:
  static Inventory plan_in(const std::string& path, std::vector<std::string>* notes = nullptr) {
    return must(imported(contents_of(kCorpus + path), {}, {}, notes));
  }

  static CablingDiff against_the_hdr_fabric(const Inventory& plan) {
    const auto subnet = parse_ibnetdiscover(contents_of(kCorpus + "ibnetdiscover/hdr-director-putty.txt"));
    FabricView view;
    add_subnet(subnet.value, {}, view);
    view.survey.exhaustive = {Transport::infiniband};
    return compared_with(plan, view.survey);
  }
};

std::string census_of(const Inventory& plan) {
  const auto hosts = std::count_if(plan.devices().begin(), plan.devices().end(),
                                   [](const Device& device) { return device.is_host(); });
  return fmt::format("{} hosts, {} switches, {} {}", hosts, std::ssize(plan.devices()) - hosts, plan.cables().size(),
                     name_of(plan.planes().front().transport));
}

TEST_F(PlanCorpus, EachPlanHasItsDevicesAndCables) {
  for (const auto& [path, census] : std::map<std::string, std::string>{
           {"cabling-csv/hdr-spreadsheet.csv", "0 hosts, 29 switches, 400 infiniband"},
           {"cabling-csv/ndt-switch-to-switch.csv", "0 hosts, 164 switches, 3195 infiniband"},
           {"cabling-csv/ndt-switch-to-host.csv", "280 hosts, 154 switches, 2223 infiniband"},
           {"cabling-csv/sonic-lab-links.csv", "1 hosts, 11 switches, 77 roce"},
           {"ptm-dot/customer.dot", "7 hosts, 8 switches, 50 roce"},
           {"ptm-dot/ptm-sample.dot", "0 hosts, 2 switches, 4 roce"},
           {"ibnetdiscover/avakas.txt", "281 hosts, 25 switches, 569 infiniband"},
           {"ibnetdiscover/dgx-ndr.txt", "194 hosts, 40 switches, 1074 infiniband"},
           {"ibnetdiscover/plafrim2-subnet0.txt", "96 hosts, 7 switches, 155 infiniband"},
           {"ibnetdiscover/ports-mode.txt", "3 hosts, 3 switches, 4 infiniband"}})
    EXPECT_EQ(census_of(plan_in(path)), census) << path;
  EXPECT_THAT(objections_in(lint(plan_in("cabling-csv/hdr-spreadsheet.csv"))), HasSubstr("fail plan.ports x40"));
  EXPECT_THAT(objections_in(lint(plan_in("ibnetdiscover/avakas.txt"))), HasSubstr("fail plan.speeds x1"));
  EXPECT_THAT(written(plan_in("ptm-dot/customer.dot")), HasSubstr("internet,swp1,r1-spine,swp48"));
  EXPECT_THAT(written(plan_in("ibnetdiscover/dgx-ndr.txt")), Not(HasSubstr("ggregation")));
}

TEST_F(PlanCorpus, NetboxsOldPagesAreReadAndTheirGapsTold) {
  EXPECT_THAT(error_of(imported(contents_of(kCorpus + "netbox/cables.json"))),
              AllOf(HasSubstr("3 cables are set apart"), HasSubstr("there is no cable between two network ports")));
  PlanSources sources({}, {});
  for (const char* page : {"netbox/interfaces-page1.json", "netbox/interfaces-page2.json"})
    sources.add(page, contents_of(kCorpus + page));
  Listing listing = std::move(sources).finish();
  EXPECT_THAT(written(must(inventory_from(listing, {}))), HasSubstr("test1-core1,et-0/0/0,test1-spine1,et-0/1/0"));
  EXPECT_TRUE(listing.is_partial);
  EXPECT_THAT(listing.notes, Contains(HasSubstr("the pages contain 71 of 221 interfaces")));
}

// The four managers' cables are real, and in no sheet.
TEST_F(PlanCorpus, TheRealClustersWrongHostCablesAreFoundAndNoOthers) {
  const CablingDiff diff = against_the_hdr_fabric(plan_in("cabling-csv/ndt-switch-to-host.csv"));
  EXPECT_EQ(diff.count(CableState::as_planned), 2219U);
  const auto manager = AllOf(testing::StartsWith("unexpected "), HasSubstr("ufm:HCA-"));
  EXPECT_THAT(
      differences_in(diff),
      ElementsAre("missing SAT111090201020:ibp213s0f0 SAT11-0102-0903-05IB0:Port 9>-",
                  "missing SAT111090201021:ibp213s0f0 SAT11-0102-0903-05IB0:Port 10>-",
                  "miswired SAT11-0101-0902-01IB0:Port 15 SAT111090201019:ibp203s0f1>SAT111090201019:ibp203s0f0",
                  "miswired SAT111090201019:ibp213s0f0 SAT11-0101-0902-01IB0:Port 17>SAT11-0101-0902-01IB0:16", manager,
                  manager, manager, manager));
}

TEST_F(PlanCorpus, ItsUplinksIntoDirectorsAreAllAsPlanned) {
  const CablingDiff diff = against_the_hdr_fabric(plan_in("cabling-csv/ndt-switch-to-switch.csv"));
  EXPECT_EQ(diff.count(CableState::as_planned), 3195U);
  EXPECT_THAT(differences_in(diff), IsEmpty());
}

}  // namespace

}  // namespace starctl

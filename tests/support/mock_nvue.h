#pragma once

#include "tests/support/mock_switch.h"

namespace starctl {

// A stand-in for NVUE on a new switch with four 800G ports, after NVIDIA's manual. Only eth0 is configured, every other
// port is down, and auto-save is on. It refuses whatever is not in its release's part of the schema.
class MockNvue : public MockSwitch {
 public:
  MockNvue(std::string name, int minor_release);

  void change_by_hand(const std::string& change) override;  // a JSON patch, applied and saved
  void leave_pending(const std::string& patch);
  void leave_at_prompt();  // the revision that was left pending; later ones then wait for their turn
  // NVUE then warns before it overwrites the file. The address, if any, is on swp4 in that file.
  void edit_files_by_hand(const std::string& address = "", const std::string& file = "/etc/network/interfaces");
  bool has_edited_files();

 private:
  struct MockRevision {
    nlohmann::json config;
    std::string state = "pending";
    std::string warning{};
    Millis timer{};
  };

  lab::HttpsAnswer answer(const std::string& method, const std::string& path, const std::string& body) override;
  std::string hostname() const override;
  std::map<std::string, Port> ports() const override;
  Routing routing() const override;
  void revert() override;
  std::string running_text() const override;

  bool is_newer() const { return minor_release_ >= 15; }
  bool is_on(const nlohmann::json& config, const std::string& feature) const;
  std::string schema_error(const nlohmann::json& patch) const;
  std::string constraint_error(const nlohmann::json& config) const;
  lab::HttpsAnswer patch_revision(MockRevision& revision, const nlohmann::json& patch) const;
  void start_apply(MockRevision& revision, const nlohmann::json& request);
  lab::HttpsAnswer move_revision(MockRevision& revision, const nlohmann::json& request);
  void reload(MockRevision& revision);
  void finish(MockRevision& revision);
  nlohmann::json interfaces();
  nlohmann::json counters();
  nlohmann::json roce() const;
  nlohmann::json operational(const std::string& path);

  int minor_release_;
  nlohmann::json applied_;  // it moves only when a revision is confirmed
  nlohmann::json running_;
  std::map<std::string, MockRevision> revisions_;
  std::string edited_file_;
  std::string address_in_file_;
};

}  // namespace starctl

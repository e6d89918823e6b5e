#pragma once

#include <map>
#include <mutex>

#include "tests/support/api_server.h"

namespace starctl {

// A stand-in for a Cumulus Linux switch with the ports swp1 and swp2, after NVIDIA's manual. As from the factory,
// NVUE's API answers, auto-save is on, and the applied revision holds only eth0. The ports and BGP are then set up in
// files.
class CumulusSwitch {
 public:
  CumulusSwitch();

  const ApiServer& api() const { return api_; }
  // It holds `ssh`, and the commands that the switch's shell has.
  std::string program_dir() const { return scratch_ / "bin"; }

  void configure_through_nvue();
  void edit_files_by_hand();
  void fail_applies(bool fails);

  bool is_shut(const std::string& port) const;
  bool is_drained() const;
  bool has_lost_its_files() const;  // NVUE has overwritten what was written by hand
  int revisions_applied() const;
  std::string shell_changes() const;  // the commands, one a line

 private:
  lab::HttpsAnswer answer(const std::string& request);
  std::string applied_revision() const;
  std::string apply(const std::string& request);

  Scratch scratch_;
  mutable std::recursive_mutex mutex_;
  bool is_managed_ = false;
  bool has_own_files_ = true;
  bool has_lost_its_files_ = false;
  bool fails_ = false;
  int revisions_applied_ = 0;
  std::map<std::string, bool> out_in_nvue_;  // by port, and "bgp"
  std::string patch_;
  std::string state_ = "inactive";
  ApiServer api_;
};

}  // namespace starctl

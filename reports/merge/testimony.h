#pragma once

#include <functional>
#include <vector>

#include "checks/finding.h"
#include "inventory/inventory.h"

namespace starctl {

// What one check said in one run. A pass without a port speaks for its device's other ports in the selection.
class Testimony {
 public:
  Testimony(const Inventory& inventory, const std::vector<const Finding*>& findings,
            const std::function<bool(const Finding&)>& is_judgement);

  bool is_complete() const { return all_.is_judged && !all_.is_untold; }
  bool judged(DeviceId device) const;
  bool judged(PortId port) const;
  bool reached(PortId port) const;  // nothing of it was left untold

 private:
  struct Said {
    bool is_mentioned = false;
    bool is_judged = false;
    bool is_untold = false;

    void add(const Said& more) { *this = {true, is_judged || more.is_judged, is_untold || more.is_untold}; }
  };
  struct Heard {
    Said whole;
    Said anywhere;
  };

  void note_skipped_ports(DeviceId device, const std::string& names);
  bool is_cleared_by_silence(DeviceId device) const;

  const Inventory& inventory_;
  Said all_;
  std::vector<Heard> devices_;
  std::vector<Said> cables_;
  std::vector<bool> skipped_ports_;
};

}  // namespace starctl

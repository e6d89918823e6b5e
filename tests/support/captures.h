#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/capture.h"

namespace starctl {

// What the agent would send from a healthy two-socket server, to be spoilt by a test: a GPU behind 0000:10:01.0, and
// rail0 and rail1 behind 0000:20:01.0 and 0000:30:01.0.
class HostCapture {
 public:
  HostCapture();

  HostCapture& file(const std::string& path, const std::string& content);  // under /sys or /proc
  HostCapture& link(const std::string& path, const std::string& target);
  HostCapture& remove(const std::string& path_prefix);
  HostCapture& output(const std::string& item, const std::string& text);
  HostCapture& ends(const std::string& item, CaptureEnd end);
  HostCapture& memory(const std::vector<int>& gibibytes_of_nodes);

  std::vector<Captured> items() const;

 private:
  void add_pci(const std::string& bridge, const std::string& address, const std::string& pci_class,
               const std::string& vendor);

  std::map<std::string, std::string> files_;
  std::map<std::string, std::string> links_;
  std::map<std::string, std::string> outputs_;
  std::map<std::string, CaptureEnd> ends_;
};

}  // namespace starctl

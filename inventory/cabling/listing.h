#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/formats/mistakes.h"
#include "core/text.h"
#include "inventory/inventory.h"

namespace starctl {

struct ListedDevice {
  std::string name;
  std::optional<bool> is_switch{};  // this and the following are set only if the source states them
  std::optional<Role> role{};
  std::optional<Os> os{};
  std::string rack{};
  std::string guid{};
  std::size_t mentions = 0;  // how often the sources use this spelling
};

struct ListedCable {
  std::array<Port, 2> ends;  // the device ids index Listing::devices
  std::optional<Speed> speed{};
  std::string plane{};
  std::string label{};
  std::string rack{};
  std::size_t source = 0;  // an index into Listing::sources
  int line = 0;
};

// Cables as read from import sources. A device may be spelt in several ways, and a cable may be listed twice.
class Listing {
 public:
  std::vector<ListedDevice> devices;
  std::vector<ListedCable> cables;
  std::vector<std::string> sources;  // the last is the one being read
  std::vector<std::string> notes;    // what was skipped or assumed
  Mistakes mistakes;
  std::optional<Transport> transport;
  std::map<std::string, Transport> transport_of;  // by plane name; overrides `transport`
  bool reuses_ports = false;                      // two cables have the same port
  bool is_partial = false;                        // some of the source's cables are known to be missing

  DeviceId device(const std::string& name);
  ListedDevice& operator[](DeviceId id) { return devices[index_of(id)]; }
  ListedCable& add(Port a, Port b, int line);
  void note(int line, std::string_view text) {
    notes.push_back(fmt::format("{}: {}", place(sources.size() - 1, line), text));
  }
  void refuse(int line, std::string_view cause) { mistakes.add(sources.back(), line, cause); }  // fails the import
  std::string place(std::size_t source, int line) const {
    return line > 0 ? fmt::format("{}:{}", sources[source], line) : sources[source];
  }

 private:
  std::unordered_map<std::string, DeviceId> by_name_;
};

struct ImportOptions {
  std::string name = "cluster";
  std::string plane = "compute";
  std::optional<Transport> transport{};
  std::optional<Os> os{};
  std::vector<std::string> hosts{};  // names or patterns that override the guess of host or switch
  std::vector<std::string> switches{};
  std::map<std::string, std::string> renames{};
};

// Merges the spellings of each device and repeated cables, and guesses each switch's role and OS. Adds to the notes.
Result<Inventory> inventory_from(Listing& listing, const ImportOptions& options);

}  // namespace starctl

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
  std::optional<bool> is_switch{};  // each of these only where the source says
  std::optional<Role> role{};
  std::optional<Os> os{};
  std::string rack{};
  std::string guid{};
  std::size_t mentions = 0;
};

struct ListedCable {
  std::array<Port, 2> ends;  // their devices are places in the listing
  std::optional<Speed> speed{};
  std::string plane{};
  std::string label{};
  std::string rack{};
  std::size_t source = 0;
  int line = 0;
};

// Cables as some source lists them: a device may be spelt in several ways, and a cable be there twice.
class Listing {
 public:
  std::vector<ListedDevice> devices;
  std::vector<ListedCable> cables;
  std::vector<std::string> sources;  // the last is the one being read
  std::vector<std::string> notes;    // what was passed over or assumed
  Mistakes mistakes;
  std::optional<Transport> transport;
  std::map<std::string, Transport> transport_of;  // by plane, where they differ
  bool reuses_ports = false;
  bool is_partial = false;  // the source shows that it lacks some of its cables

  DeviceId device(const std::string& name);
  ListedDevice& operator[](DeviceId id) { return devices[index_of(id)]; }
  ListedCable& add(Port a, Port b, int line);
  void note(int line, std::string_view text) {
    notes.push_back(fmt::format("{}: {}", place(sources.size() - 1, line), text));
  }
  void refuse(int line, std::string_view cause) { mistakes.add(sources.back(), line, cause); }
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
  std::vector<std::string> hosts{};  // names or patterns, for what would be taken for a switch
  std::vector<std::string> switches{};
  std::map<std::string, std::string> renames{};
};

// One device for all its spellings, one cable for all its rows, and a role and OS for each switch. Adds to the notes.
Result<Inventory> inventory_from(Listing& listing, const ImportOptions& options);

}  // namespace starctl

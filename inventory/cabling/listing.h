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
#include "inventory/cabling/import_account.h"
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
  std::map<std::string, std::string> port_map{};
  std::optional<Aside> aside{};  // the source says that it is a PDU, say, or does not exist
  bool is_panel = false;
  std::size_t ports_listed_as_host = 0;  // its ports under a heading such as "Server", or with a slot
  bool is_listed_as_switch = false;      // it is under a heading such as "Switch"
  bool is_in_doubt = false;              // nothing shows whether it is a host or a switch
};

enum class Termination : std::uint8_t { interface, front_port, rear_port };

struct ListedCable {
  std::array<Port, 2> ends;  // the device ids index Listing::devices
  std::optional<Speed> speed{};
  std::string plane{};
  std::string label{};
  std::string rack{};
  std::size_t source = 0;  // an index into Listing::sources
  int line = 0;
  std::string network{};                 // the site's word for its network, which may or may not be a plane
  std::optional<Transport> transport{};  // set if the source states it; any Ethernet is `roce`
  std::array<Termination, 2> terminations{};
  std::array<bool, 2> is_filled_down{};  // the device's cell was blank
  bool is_splitter_leg = false;
};

// Cables as read from import sources. A device may be spelt in several ways, and a cable may be listed twice.
class Listing {
 public:
  std::vector<ListedDevice> devices;
  std::vector<ListedCable> cables;
  std::vector<std::string> sources;  // the last is the one being read
  std::vector<std::string> notes;    // what was skipped or assumed
  Mistakes mistakes;
  ImportAccount account;
  std::optional<Transport> transport;             // set if all cables are known to have it
  std::map<std::string, Transport> transport_of;  // by plane name; overrides `transport`
  std::size_t reused_ports = 0;                   // cables that have a port of an earlier cable
  bool is_partial = false;                        // some of the source's cables are known to be missing

  DeviceId device(const std::string& name);
  ListedDevice& operator[](DeviceId id) { return devices[index_of(id)]; }
  ListedCable& add(Port a, Port b, int line);
  void set_apart(Aside reason, int line, std::array<std::string, 2> ends) {
    account.set_apart.push_back({reason, sources.back(), line, std::move(ends)});
  }
  void set_apart(Aside reason, const ListedCable& cable) {
    account.set_apart.push_back(
        {reason, sources[cable.source], cable.line, {end_text(cable.ends[0]), end_text(cable.ends[1])}});
  }
  std::string end_text(const Port& end) const { return devices[index_of(end.device)].name + ":" + end.name; }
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
  std::vector<std::string> panels{};
};

bool matches_any_pattern(const ListedDevice& device, const std::vector<std::string>& patterns);

// The two halves of inventory_from.
Outcome merge_device_names(Listing& listing, const ImportOptions& options);
Result<Inventory> build_inventory(Listing& listing, const ImportOptions& options);

// Merges the spellings of each device and repeated cables, and guesses each switch's role and OS. Adds to the notes.
Result<Inventory> inventory_from(Listing& listing, const ImportOptions& options);

}  // namespace starctl

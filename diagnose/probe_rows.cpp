#include "diagnose/probe_rows.h"

#include <bit>
#include <unordered_map>

#include "core/escape.h"
#include "core/formats/csv.h"
#include "core/formats/numbers.h"
#include "core/text.h"
#include "diagnose/address_book.h"
#include "diagnose/flow_screening.h"

namespace starctl {

namespace {

const std::vector<CsvColumn> kProbeColumns = {
    {"src", true},   {"src_port", true}, {"dst", true},  {"dst_port", true}, {"flow", true},
    {"bytes", true}, {"sent", true},     {"lost", true}, {"rtt_us"},         {"path"}};

// A million rows name seven million ports, so each port is found by one lookup in a compact hash table.
class PortFinder {
 public:
  explicit PortFinder(const Inventory& inventory) : slots_(std::bit_ceil(inventory.port_count() * 5 / 4 + 2)) {
    for (std::size_t i = 0; i < inventory.port_count(); ++i) {
      const auto port = id_at<PortId>(i);
      const std::uint64_t key = key_of(inventory.owner(port).name, inventory[port].name);
      slots_[slot_of(key)] = (key & ~last_slot()) | (i + 1);
      const Device& owner = inventory.owner(port);
      if (!owner.port_map.empty()) by_local_name_[key_of(owner.name, owner.local_name(inventory[port].name))] = port;
    }
  }

  // Also prefetches the key's slot into the CPU cache, while the caller goes on to the next name.
  std::uint64_t key_of(std::string_view device, std::string_view port) const {
    const std::uint64_t key =
        std::hash<std::string_view>()(device) * 0x9E3779B97F4A7C15 + std::hash<std::string_view>()(port);
    __builtin_prefetch(&slots_[key & last_slot()]);
    return key;
  }

  std::optional<PortId> find(std::uint64_t key) const {
    const std::uint64_t slot = slots_[slot_of(key)];
    if (slot != 0) return id_at<PortId>((slot & last_slot()) - 1);
    const auto mapped = by_local_name_.find(key);
    return mapped == by_local_name_.end() ? std::nullopt : std::optional(mapped->second);
  }

 private:
  std::uint64_t last_slot() const { return slots_.size() - 1; }
  std::size_t slot_of(std::uint64_t key) const {
    std::size_t slot = key & last_slot();
    while (slots_[slot] != 0 && (slots_[slot] ^ key) > last_slot()) slot = (slot + 1) & last_slot();
    return slot;
  }

  std::vector<std::uint64_t> slots_;  // a key's high bits, with the port's index + 1 in the low bits
  std::unordered_map<std::uint64_t, PortId> by_local_name_;  // where `ports:` maps the sheet's name
};

class RowReader {
 public:
  RowReader(const Inventory& inventory, const PortFinder& ports, std::string_view file, Mistakes& mistakes)
      : inventory_(inventory), ports_(ports), file_(file), mistakes_(mistakes) {
    for (const Device& device : inventory.devices()) is_host_.push_back(device.is_host());
  }

  const ProbeRow* read(int line, const std::vector<std::string>& cells) {
    row_.line = line;
    is_good_ = true;
    if (cells[0].empty() || cells[2].empty()) {
      complain("the row does not name the two hosts of a flow; if it is a total, remove it");
      return nullptr;
    }
    const std::array ends = {ports_.key_of(cells[0], cells[1]), ports_.key_of(cells[2], cells[3])};
    split_path(cells[9]);
    row_.flow = count("flow", cells[4]);
    row_.bytes = count("bytes", cells[5]);
    row_.packets = {count("sent", cells[6]), count("lost", cells[7])};
    if (is_good_ && row_.packets.lost > row_.packets.sent)
      complain(fmt::format("lost ({}) is more than sent ({})", row_.packets.lost, row_.packets.sent));
    const auto micros = cells[8].empty() ? 0.0F : decimal_in(cells[8]);
    if (!(micros >= 0 && micros < 1e12F)) complain(fmt::format("rtt_us: '{}' is not a time in microseconds", cells[8]));
    row_.round_trip_micros = micros;
    row_.from = host_port(ends[0], cells[0], cells[1]);
    row_.to = host_port(ends[1], cells[2], cells[3]);
    row_.hops.clear();
    row_.unplanned_port.reset();
    for (const NamedHop& hop : named_hops_) add_hop(hop);
    return is_good_ ? &row_ : nullptr;
  }

 private:
  struct NamedHop {
    std::string_view device;
    std::string_view port;
    std::uint64_t key;
  };

  void complain(std::string_view cause) {
    mistakes_.add(file_, row_.line, cause);
    is_good_ = false;
  }

  static float decimal_in(const std::string& cell) {
    const auto plain = parse_number<float>(cell);
    return plain ? *plain : static_cast<float>(std::min(parse_decimal_cell(cell).value_or(-1), 1e12));
  }

  std::uint32_t count(std::string_view column, std::string_view cell) {
    const auto value = parse_whole_cell(cell);
    if (value && *value <= UINT32_MAX) return static_cast<std::uint32_t>(*value);
    const bool is_unclear = !value && (cell.ends_with(",000") || cell.ends_with(".000"));
    complain(fmt::format("{}: '{}' {}", column, cell,
                         is_unclear ? "may have decimals or a thousands separator; write it with digits only"
                                    : "is not a whole number"));
    return 0;
  }

  void complain_of_device(const std::string& name) {
    complain(fmt::format("the inventory has no device '{}'{}", name,
                         mistakes_.full() ? "" : did_you_mean(name, inventory_.device_names())));
  }

  PortId host_port(std::uint64_t key, const std::string& device, const std::string& name) {
    const auto port = ports_.find(key);
    if (port && is_host_[index_of(inventory_.device_at(*port))]) return *port;
    if (port) complain(fmt::format("{} is a switch, and a flow runs between hosts", device));
    if (!port && !inventory_.find_device(device)) complain_of_device(device);
    if (!port && inventory_.find_device(device))
      complain(fmt::format("the inventory has no port '{}' on {}", name, device));
    return {};
  }

  void add_hop(const NamedHop& named) {
    Hop& hop = row_.hops.emplace_back();
    const auto& [device, port, key] = named;
    if (device == "*") return;
    hop.ingress = ports_.find(key);
    if (!hop.ingress && !port.empty())
      hop.ingress = ports_.find(ports_.key_of(percent_decode(device), percent_decode(port)));
    hop.device = hop.ingress ? inventory_.device_at(*hop.ingress) : inventory_.find_device(percent_decode(device));
    if (!hop.device) return complain_of_device(percent_decode(device));
    if (is_host_[index_of(*hop.device)])
      return complain(fmt::format("path: {} is a host, and a path lists only switches", inventory_[*hop.device].name));
    if (!hop.ingress && !port.empty()) row_.unplanned_port = {row_.hops.size() - 1, percent_decode(port)};
  }

  void split_path(std::string_view path) {
    named_hops_.clear();
    while (!path.empty()) {
      constexpr std::size_t kMostHops = 255;  // as many as a TTL allows
      if (named_hops_.size() == kMostHops) return complain(fmt::format("path: it has more than {} hops", kMostHops));
      const auto end = std::min(path.find(' '), path.size());
      const auto device = path.substr(0, std::min(path.substr(0, end).find(':'), end));
      const auto port = path.substr(0, end).substr(std::min(device.size() + 1, end));
      if (end > 0) named_hops_.push_back({device, port, ports_.key_of(device, port)});
      path.remove_prefix(std::min(end + 1, path.size()));
    }
  }

  const Inventory& inventory_;
  const PortFinder& ports_;
  std::vector<bool> is_host_;
  std::string_view file_;
  Mistakes& mistakes_;
  ProbeRow row_;
  std::vector<NamedHop> named_hops_;
  bool is_good_ = true;
};

std::string path_text(const Inventory& inventory, const AddressBook& book, const TracedFlow& flow) {
  std::vector<std::string> words;
  if (inventory.plane_of(flow.from).is_adaptive()) return "";
  for (const Hop& hop : book.hops_of(flow)) {
    if (hop.ingress) words.push_back(inventory.target_of(*hop.ingress));
    if (!hop.ingress) words.push_back(hop.device ? percent_encode(inventory[*hop.device].name) : "*");
  }
  for (const PortId entry : flow.forwarded) words.push_back(inventory.target_of(entry));
  return join(words, " ");
}

}  // namespace

Outcome read_probe_rows(const Inventory& inventory, std::string_view file, std::string_view bytes,
                        const std::vector<std::function<void(const ProbeRow&)>>& handlers) {
  const PortFinder ports(inventory);
  std::vector<Mistakes> mistakes(handlers.size());
  std::vector<std::pair<Mistakes*, CsvRowHandler>> parts;
  for (std::size_t i = 0; i < handlers.size(); ++i)
    parts.emplace_back(&mistakes[i], [&, i, reader = RowReader(inventory, ports, file, mistakes[i])](
                                         int line, const std::vector<std::string>& cells) mutable {
      if (const ProbeRow* row = reader.read(line, cells)) handlers[i](*row);
    });
  read_csv(file, bytes, kProbeColumns, parts);
  const auto wrong = std::ranges::find_if(mistakes, [](const Mistakes& each) { return !each.empty(); });
  return wrong == mistakes.end() ? Outcome(Done{}) : wrong->to_error();
}

std::string write_probe_rows(const Inventory& inventory, const ClusterFacts& facts) {
  const Screening screening = screen_flows(inventory, facts.sweep);
  const AddressBook book(inventory, facts);
  std::vector<std::string> header;
  header.reserve(kProbeColumns.size());
  for (const CsvColumn& column : kProbeColumns) header.emplace_back(column.name);
  std::string text = csv_row(header);
  for (const CountRecord& count : facts.sweep.counts) {
    if (screening.set_aside.contains(count.flow) || !is_cable_evidence(count) || !has_known_path(count, facts.sweep))
      continue;
    const TracedFlow& flow = facts.sweep.flows.at(count.flow);
    const std::size_t number = flow.trace.real_source_port != 0 ? flow.trace.real_source_port : index_of(count.flow);
    text += csv_row({inventory.owner(flow.from).name, inventory[flow.from].name, inventory.owner(flow.to).name,
                     inventory[flow.to].name, fmt::to_string(number), fmt::to_string(count.ip_bytes),
                     fmt::to_string(count.sent), fmt::to_string(count.sent - count.received), "",
                     path_text(inventory, book, flow)});
  }
  return text;
}

}  // namespace starctl

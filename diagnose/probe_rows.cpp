#include "diagnose/probe_rows.h"

#include <bit>
#include <unordered_map>

#include "core/escape.h"
#include "core/text.h"
#include "diagnose/address_book.h"
#include "diagnose/flow_screening.h"
#include "inventory/csv.h"

namespace starctl {

namespace {

const std::vector<CsvColumn> kProbeColumns = {
    {"src", true},   {"src_port", true}, {"dst", true},  {"dst_port", true}, {"flow", true},
    {"bytes", true}, {"sent", true},     {"lost", true}, {"rtt_us"},         {"path"}};

// A million rows name seven million ports, so each is found by one look at a table of 64-bit hashes.
class PortFinder {
 public:
  explicit PortFinder(const Inventory& inventory) : slots_(std::bit_ceil(inventory.port_count() * 2 + 2)) {
    for (std::size_t i = 0; i < inventory.port_count(); ++i) {
      const auto port = id_at<PortId>(i);
      const std::uint64_t key = key_of(inventory.owner(port).name, inventory[port].name);
      slots_[slot_of(key)] = {key, port};
    }
  }

  std::optional<PortId> find(std::string_view device, std::string_view port) const {
    const auto& [key, found] = slots_[slot_of(key_of(device, port))];
    return key == 0 ? std::nullopt : std::optional(found);
  }

 private:
  static std::uint64_t key_of(std::string_view device, std::string_view port) {
    return (std::hash<std::string_view>()(device) * 0x9E3779B97F4A7C15 + std::hash<std::string_view>()(port)) | 1U;
  }
  std::size_t slot_of(std::uint64_t key) const {
    std::size_t slot = (key >> 8U) & (slots_.size() - 1);
    while (slots_[slot].first != 0 && slots_[slot].first != key) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  std::vector<std::pair<std::uint64_t, PortId>> slots_;
};

class RowReader {
 public:
  RowReader(const Inventory& inventory, std::string_view file, Mistakes& mistakes)
      : inventory_(inventory), ports_(inventory), file_(file), mistakes_(mistakes) {
    for (const Device& device : inventory.devices()) is_host_.push_back(device.is_host());
  }

  const ProbeRow* read(int line, const std::vector<std::string>& cells) {
    row_.line = line;
    is_good_ = true;
    row_.from = host_port(cells[0], cells[1]);
    row_.to = host_port(cells[2], cells[3]);
    row_.flow = count("flow", cells[4]);
    row_.bytes = count("bytes", cells[5]);
    row_.packets = {count("sent", cells[6]), count("lost", cells[7])};
    if (is_good_ && row_.packets.lost > row_.packets.sent)
      complain(concat("lost (", row_.packets.lost, ") is more than sent (", row_.packets.sent, ')'));
    const auto micros = cells[8].empty() ? 0.0F : decimal_in(cells[8]);
    if (!(micros >= 0 && micros < 1e12F)) complain(concat("rtt_us: '", cells[8], "' is not a time in microseconds"));
    row_.round_trip_micros = micros;
    read_path(cells[9]);
    return is_good_ ? &row_ : nullptr;
  }

 private:
  void complain(std::string_view cause) {
    mistakes_.add(file_, row_.line, cause);
    is_good_ = false;
  }

  // A spreadsheet may write a comma for the point.
  static float decimal_in(const std::string& cell) {
    const auto plain = parse_number<float>(cell);
    return plain ? *plain : parse_number<float>(replace_all(cell, ",", ".")).value_or(-1);
  }

  std::uint32_t count(std::string_view column, std::string_view cell) {
    const auto value = parse_number<std::uint32_t>(cell.ends_with(".0") ? cell.substr(0, cell.size() - 2) : cell);
    if (!value) complain(concat(column, ": '", cell, "' is not a whole number"));
    return value.value_or(0);
  }

  void complain_of_device(const std::string& name) {
    complain(concat("the inventory has no device '", name, "'",
                    mistakes_.full() ? "" : did_you_mean(name, inventory_.device_names())));
  }

  PortId host_port(const std::string& device, const std::string& name) {
    const auto port = ports_.find(device, name);
    if (port && is_host_[index_of(inventory_.device_at(*port))]) return *port;
    if (port) complain(concat(device, " is a switch, and a flow runs between hosts"));
    if (!port && !inventory_.find_device(device)) complain_of_device(device);
    if (!port && inventory_.find_device(device)) complain(concat("the inventory has no port '", name, "' on ", device));
    return {};
  }

  void add_hop(std::string_view word) {
    Hop& hop = row_.hops.emplace_back();
    if (word == "*") return;
    const auto colon = std::min(word.find(':'), word.size());
    const auto port = word.substr(std::min(colon + 1, word.size()));
    hop.ingress = ports_.find(word.substr(0, colon), port);
    if (!hop.ingress && contains(word, "%"))
      hop.ingress = ports_.find(percent_decode(word.substr(0, colon)), percent_decode(port));
    hop.device = hop.ingress ? inventory_.device_at(*hop.ingress)
                             : inventory_.find_device(percent_decode(word.substr(0, colon)));
    if (!hop.device) return complain_of_device(percent_decode(word.substr(0, colon)));
    if (is_host_[index_of(*hop.device)])
      return complain(concat("path: ", inventory_[*hop.device].name, " is a host, and a path lists only switches"));
    if (!hop.ingress && !port.empty()) row_.unplanned_port = {row_.hops.size() - 1, percent_decode(port)};
  }

  void read_path(std::string_view path) {
    row_.hops.clear();
    row_.unplanned_port.reset();
    while (!path.empty()) {
      const auto end = std::min(path.find(' '), path.size());
      if (end > 0) add_hop(path.substr(0, end));
      path.remove_prefix(std::min(end + 1, path.size()));
    }
  }

  const Inventory& inventory_;
  PortFinder ports_;
  std::vector<bool> is_host_;
  std::string_view file_;
  Mistakes& mistakes_;
  ProbeRow row_;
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
                        const std::function<void(const ProbeRow&)>& handle) {
  Mistakes mistakes;
  RowReader reader(inventory, file, mistakes);
  read_csv(file, bytes, kProbeColumns, mistakes, [&](int line, const std::vector<std::string>& cells) {
    if (const ProbeRow* row = reader.read(line, cells)) handle(*row);
  });
  return mistakes.empty() ? Outcome(Done{}) : mistakes.to_error();
}

std::string write_probe_rows(const Inventory& inventory, const ClusterFacts& facts) {
  const Screening screening = screen_flows(inventory, facts.sweep);
  const AddressBook book(inventory, facts);
  std::vector<std::string> header;
  header.reserve(kProbeColumns.size());
  for (const CsvColumn& column : kProbeColumns) header.emplace_back(column.name);
  std::string text = csv_row(header);
  for (const CountRecord& count : facts.sweep.counts) {
    if (screening.set_aside.contains(count.flow) || !speaks_of_cables(count)) continue;
    const TracedFlow& flow = facts.sweep.flows.at(count.flow);
    text += csv_row({inventory.owner(flow.from).name, inventory[flow.from].name, inventory.owner(flow.to).name,
                     inventory[flow.to].name,
                     concat(flow.trace.real_source_port != 0 ? flow.trace.real_source_port : index_of(count.flow)),
                     concat(count.ip_bytes), concat(count.sent), concat(count.sent - count.received), "",
                     path_text(inventory, book, flow)});
  }
  return text;
}

}  // namespace starctl

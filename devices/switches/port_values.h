#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/fact_tree.h"
#include "core/protocol/capture.h"
#include "devices/parsing/reading.h"
#include "evidence/link_facts.h"

namespace starctl {

// What the readers of switches' and adapters' ports share.

std::optional<std::uint64_t> count_in(const FactTree& value);
std::optional<double> number_in(const FactTree& value);
// NVIDIA's devices give 15E-255 where there were no errors, which is read as 0.
std::optional<Ber> ber_in(const FactTree& value);

// "rs", "Standard_RS-FEC - (544,514)", "fireCode", "Off". Empty for "auto" and the unknown.
std::optional<Fec> fec_named(std::string_view text);

// "3,4"
std::vector<std::uint64_t> numbers_listed(std::string_view text);

// As aa:bb:cc:dd:ee:ff, from that or Arista's aabb.ccdd.eeff; blank for other text.
std::string mac_in(std::string_view text);

// For pasted JSON that is of the reader's kind by its look. `fill` returns false where it turns out not to be.
std::optional<Reading<PortTable>> read_json_ports(std::string_view text,
                                                  bool (*fill)(const FactTree&, Reading<PortTable>&));

}  // namespace starctl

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

// Helpers for the parsers of switch and adapter ports.

std::optional<std::uint64_t> count_in(const FactTree& value);
std::optional<double> number_in(const FactTree& value);
// NVIDIA's devices print 15E-255 for no errors. That is read as 0.
std::optional<Ber> ber_in(const FactTree& value);

// Parses names such as "rs", "Standard_RS-FEC - (544,514)", "fireCode" and "Off". Empty for "auto" and unknown names.
std::optional<Fec> fec_named(std::string_view text);

// Parses a list such as "3,4" or "0-2,5".
std::vector<std::uint64_t> numbers_listed(std::string_view text);

// Returns aa:bb:cc:dd:ee:ff, from that form or from Arista's aabb.ccdd.eeff. Empty for other text.
std::string mac_in(std::string_view text);

// Parses pasted JSON that seems to be in the caller's format. `fill` returns false if it is not.
std::optional<Reading<PortTable>> read_json_ports(std::string_view text,
                                                  bool (*fill)(const FactTree&, Reading<PortTable>&));

}  // namespace starctl

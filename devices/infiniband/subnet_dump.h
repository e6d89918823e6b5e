#pragma once

#include <optional>
#include <string_view>

#include "devices/parsing/reading.h"
#include "evidence/subnet_facts.h"

// Saved descriptions of an InfiniBand subnet. Each reader returns nothing for text of another kind.
namespace starctl {

// iblinkinfo's output, in its default form or that of --line.
std::optional<Reading<Subnet>> read_iblinkinfo(std::string_view text);

// ibdiagnet's database, ibdiagnet2.db_csv.
std::optional<Reading<Subnet>> read_ibdiagnet_db(std::string_view text);

// Either of these, or ibnetdiscover's output.
std::optional<Reading<Subnet>> read_subnet_dump(std::string_view text);

// Records a link that is up at both its ends. `lanes` is 0 if it is not known, and `generation` is such as "HDR".
void connect_ports(SubnetNode& near, int near_number, SubnetNode& far, int far_number, int lanes,
                   std::string_view generation);

}  // namespace starctl

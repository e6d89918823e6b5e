#pragma once

#include "tests/lab/server/server.h"

// The parts of `stand_in_server`, in the order in which they are added.
namespace starctl::lab {

void add_processors(Server& server);
void add_pci_tree(Server& server);
void add_adapters(Server& server);
void add_gpus(Server& server);
void add_bmc(Server& server);

int adapters_in(const Server& server);

}  // namespace starctl::lab

#pragma once

#include "cli/command_line.h"

// One file each.
namespace starctl {

void add_validate(CommandLine& program);
void add_diagnose(CommandLine& program);
void add_inspect(CommandLine& program);
void add_profile(CommandLine& program);
void add_inventory(CommandLine& program);
void add_exec(CommandLine& program);
void add_explain(CommandLine& program);

}  // namespace starctl

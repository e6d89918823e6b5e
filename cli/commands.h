#pragma once

#include "cli/command_line.h"

// Each adds a command, with its flags and its action.
namespace starctl {

void add_validate(CommandLine& program);
void add_diagnose(CommandLine& program);
void add_inspect(CommandLine& program);
void add_profile(CommandLine& program);
void add_inventory(CommandLine& program);
void add_probe(CommandLine& program);
void add_isolate(CommandLine& program);
void add_restore(CommandLine& program);
void add_watch(CommandLine& program);
void add_configure(CommandLine& program);
void add_bringup(CommandLine& program);
void add_plan(CommandLine& program);
void add_report(CommandLine& program);
void add_exec(CommandLine& program);
void add_explain(CommandLine& program);
void add_manual(CommandLine& program);

// The subcommands of `inventory`.
void add_generate(CommandLine& parent);
void add_import(CommandLine& parent);
void add_assign(CommandLine& parent);
void add_discover(CommandLine& parent);
void add_diff(CommandLine& parent);

}  // namespace starctl

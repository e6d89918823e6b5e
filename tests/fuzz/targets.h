#pragma once

#include <string>
#include <string_view>

#include "playbooks/run_plan.h"

// Each gives its bytes to a family of parsers, and what they accept to the code that follows. None may crash, hang,
// leak or throw.
namespace starctl::fuzz {

void paste(std::string_view bytes);
void plan(std::string_view bytes);
void settings(std::string_view bytes);
void log(std::string_view bytes);
void probes(std::string_view bytes);
void record(std::string_view bytes);
void wire(std::string_view bytes);
void ssh(std::string_view bytes);
void words(std::string_view bytes);

// That of tests/fixtures/run-format-5.
const RunPlan& stored_plan();

// Ends the run as a crash does.
void require(bool holds, std::string_view what);

void ignore(const auto&... /*results*/) {}

}  // namespace starctl::fuzz

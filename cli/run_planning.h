#pragma once

#include "cli/run_flags.h"

#pragma once

#include "agent/subprocess.h"  // main.cpp still includes this file

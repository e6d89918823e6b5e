#pragma once

#include "devices/linux/linux_routes.h"

#pragma once

#include "devices/switches/confirmed_commit.h"

namespace starctl::configure {

// Each change is a new revision of the applied configuration, so nobody else's pending revision is applied with it.
const ConfirmedCommit& nvue_commit();

}  // namespace starctl::configure

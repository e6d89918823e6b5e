#pragma once

namespace starctl {

// After this call, Ctrl-C, SIGTERM and SIGHUP request a clean stop. A second signal ends the program at once.
void catch_interrupts();
bool was_interrupted();

}  // namespace starctl

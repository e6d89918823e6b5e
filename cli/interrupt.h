#pragma once

namespace starctl {

// From this call on, Ctrl-C, SIGTERM and SIGHUP ask for an orderly stop. A second one ends the program at once.
void catch_interrupts();
bool was_interrupted();

}  // namespace starctl

#include "reader_node/task/tether.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

void tether_to_parent(void *tether) {
    const Tether *tie = tether;
    // A terminal's Ctrl-C goes to the reader alone, which needs the others to finish the work in hand.
    setsid();
    prctl(PR_SET_PDEATHSIG, tie->signal_number);
    if (getppid() != tie->parent) {
        _exit(EXIT_FAILURE);
    }
}

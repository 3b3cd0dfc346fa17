/* How a program pauses and resumes its own collection. */
#pragma once

#include "runtime/core/probe.h"

/* Pauses or resumes all threads of this process, before it returns. Pauses do not nest: the last
 * word holds, be it this or `sonde command`. Does nothing in a process that is not profiled, or
 * once the collection has stopped. Keeps errno. */
void probe_set_paused(bool paused) PROBE_API(probe_set_paused);

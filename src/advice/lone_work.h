/* What the threads of a team compute while the others do not, whichever thread's turn it is. Totals
 * by thread hide that when the turns change, so this reads the timeline. */
#pragma once

#include "advice/inquiry.h"

/* Adds each sample of the flagged threads, at least two, to the inquiry: all of it for the late
 * side, and for the others the share of them that computed at that moment. Only phases that
 * outlast the sampling interval can be told apart. */
int advice_inquiry_add_lone_work(struct advice_inquiry *inquiry, const bool *threads,
                                 size_t thread_count, struct error *error);

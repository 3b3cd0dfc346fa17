/* Finds the function and line at which one party, such as a rank or a thread, spends more CPU time
 * than the others. With no others, that is where it spends its time. */
#pragma once

#include "advice/rule.h"

/* Effective CPU seconds of the late party, and of one of the others on average. */
struct advice_contrast {
    double late_s, others_s;
};

struct advice_inquiry {
    const struct store *store;
    const bool *stacks; /* a flag for each stack that counts; NULL for all */
    struct advice_contrast total;

    struct query_paths paths; /* without system libraries, whose time is their caller's */
    struct advice_contrast *of_path;
    struct advice_contrast weight; /* of the facts being scanned */
};

void advice_inquiry_init(struct advice_inquiry *inquiry, const struct store *store);
void advice_inquiry_deinit(struct advice_inquiry *inquiry);

/* Whether time on this stack belongs in the inquiry, and a way to add such time. */
bool advice_inquiry_counts(const struct advice_inquiry *inquiry, uint32_t stack);
void advice_inquiry_add(struct advice_inquiry *inquiry, uint32_t stack,
                        struct advice_contrast time);

/* Add the CPU time of the whole run, or of one thread, to each side with its weight. */
int advice_inquiry_add_run(struct advice_inquiry *inquiry, struct advice_contrast weight,
                           struct error *error);
int advice_inquiry_add_thread(struct advice_inquiry *inquiry, uint32_t thread,
                              struct advice_contrast weight, struct error *error);

/* The culprit, and its time with all that it calls. If there is none, no place and the total. */
struct advice_place advice_inquiry_blame(const struct advice_inquiry *inquiry,
                                         struct advice_contrast *time);

static inline double advice_excess_s(struct advice_contrast time)
{
    return time.late_s - time.others_s;
}

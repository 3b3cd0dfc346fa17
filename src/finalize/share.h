/* Several ranks finalize one result, knowing of each other only through a folder in it.
 *
 * Each rank imports every stream, which gives all of them the same numbers for threads and stacks.
 * But it sums, packs and compresses the facts of only those parts, runs of streams, that it is the
 * first to claim. One rank then takes all parts into its database in order, so that this equals the
 * one that it would have made alone.
 *
 *     sharing/JOB/seat-N     one for each rank that works
 *     sharing/JOB/claim-N    of a part; it holds while its time moves
 *     sharing/JOB/part-N-ID  its facts; ID tells the numbers under which they were made
 *     sharing/JOB/merger-N   the claims to finish; the highest holds, while its time moves
 *     sharing/JOB.done       all that stays, to turn latecomers away
 *
 * No rank waits for one that has claimed nothing. */
#pragma once

#include "finalize/import.h"

/* NULL if this rank has nothing to do: the work is done, or has all the ranks that it can use. */
struct share *share_join(const char *result, const struct finalize_team *team);
void share_destroy(struct share *share);

/* An import's `at_stream`. At the end it waits until the result is finished, or this rank is to
 * finish it. It stops the import in the first case, and if the part of a dead rank is missing. */
bool share_at_stream(void *share, struct import *import, size_t index);

enum share_verdict {
    SHARE_UNDECIDED,
    SHARE_LEFT,  /* another rank has finished */
    SHARE_AGAIN, /* import once more, which makes the missing parts */
    SHARE_ALONE, /* parts are of no use: import without share_at_stream */
};

/* In place of an import, for work that is not worth dividing: waits until the result is finished,
 * or this rank is to do it all. The verdict tells which. */
void share_stand_by(struct share *share);

/* What is to follow, if the last import was stopped. */
enum share_verdict share_verdict(const struct share *share);

/* Lets the other ranks go, if this one was to finish. */
void share_finish(struct share *share);

/* Removes what earlier teams have left. */
void share_remove_all(const char *result);

/* The collectors of one job, which know of each other only through the result's job folder.
 *
 *     job/started/RANK         stays, so that each rank joins once
 *     job/running/on-HOST/RANK while it collects
 *     job/running/RANK         while it ends
 *     job/said/HASH            for each message that has been printed
 *     job/finalizing/N         the claims to finalize; the highest holds, while its time moves
 *     job/finalized
 *
 * Only creating, renaming and removing decide anything, as those are atomic on every file system.
 * The last to leave a folder is the one whose rmdir succeeds, so the cost to a rank does not grow
 * with the job. Once every rank has come and the result is finalized, the folder is removed. */
#pragma once

#include "base/arena.h"
#include "collect/collect.h"

struct job {
    struct arena arena;
    const char *folder; /* NULL unless a job was joined */
    const char *host, *member;
    uint32_t rank_count;
    uint64_t joined_ns;
    const char *claim; /* ours, or NULL */
};

/* Makes a new result one that can be joined. */
int job_create(const char *result);

/* Fails with EEXIST if this rank has been there, and with ENOENT if the job is over. */
int job_join(struct job *job, const char *result, const struct collect_member *member);
void job_deinit(struct job *job);

/* Takes back job_create, and what has been done in the folder since. */
void job_remove(const char *result);

/* Whether no other collector has said this, numbers aside. True outside a job. */
bool job_first_to_say(struct job *job, const char *text);

/* For the collector that launches: whether any rank has come; and whether all those have ended. */
bool job_has_ranks(const struct job *job);
bool job_ranks_have_ended(const struct job *job);

/* Ending takes these steps, in order. */

/* Whether this was its node's last collector, and another node may be the one that finalizes. */
bool job_leave_node(struct job *job);

/* Returns whether the caller is to finalize. A collector whose program `failed` stays a while,
 * since its exit makes the launcher kill the others. */
bool job_leave(struct job *job, bool failed);

/* While finalizing, about every JOB_BEAT_NS. Does nothing at other times. */
void job_beat(struct job *job);
#define JOB_BEAT_NS (NS_PER_S / 2)

void job_finalized(struct job *job);

/* Marks a program's own phases for the sonde profiler. Link with -lsonde.
 *
 * Any thread may call these at any time, but not from a signal handler. They do nothing unless the
 * program runs under `sonde collect`. A name is any text; it is copied, up to 255 bytes. */
#ifndef SONDE_H
#define SONDE_H

#ifdef __cplusplus
extern "C" {
#endif

/* A region belongs to the calling thread, and regions nest. With NULL for a name, the innermost one
 * ends. `sonde report tasks` times and counts them, and `-filter task=NAME` selects what ran
 * inside.
 */
void sonde_region_begin(const char *name);
void sonde_region_end(const char *name);

/* A moment: it is counted, and a trace keeps its time. */
void sonde_mark(const char *name);

/* Names the calling thread in reports. Its name in the kernel stays as it is. */
void sonde_thread_name(const char *name);

/* Stop and restart the measuring of the calling process. They do not nest. */
void sonde_pause(void);
void sonde_resume(void);

#ifdef __cplusplus
}
#endif

#endif

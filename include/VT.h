/* The calls of Intel Trace Collector's API that sonde serves. Link with -lVT, and the program
 * traces itself. Only source is compatible: compile against this header. Each call returns VT_OK or
 * an error, and in Fortran (VT.inc) has no underscore and a last argument for that status. */
#ifndef SONDE_VT_H
#define SONDE_VT_H

#ifdef __cplusplus
extern "C" {
#endif

enum {
    VT_OK,
    VT_ERR_BADARG,
    VT_ERR_BADINDEX,
    VT_ERR_BADSYMBOLID,
    VT_ERR_NOMEMORY,
    VT_ERR_NOTINITIALIZED /* never returned: no call needs another before it */
};

#define VT_NOCLASS 0
#define VT_NOSCL 0
#define VT_ME (-1)

/* Neither is needed, since a trace covers the whole process. In Fortran: VTINIT and VTFINI. */
int VT_initialize(int *argc, char ***argv);
int VT_finalize(void);

/* Resume and pause the measuring of the calling process. In Fortran they take no status. */
void VT_traceon(void);
void VT_traceoff(void);

/* The main thread has index 0. Another gets the one that it asks for, or with a negative index the
 * lowest that is free, and holds it until it ends. */
int VT_registerthread(int thindex);
int VT_registernamed(const char *threadname, int thindex);
int VT_getthrank(int *thindex);

/* A number for a thread of a rank, or of VT_ME, that no other thread of the job has. */
int VT_getthreadid(int rank, int thindex, int *threadid);

/* Reports name a state CLASS:NAME, or NAME with VT_NOCLASS. Equal names give equal handles. */
int VT_classdef(const char *classname, int *classhandle);
int VT_funcdef(const char *symname, int classhandle, int *statehandle);

/* States nest within a thread. The source location is found from the stack, so give VT_NOSCL. */
int VT_begin(int statehandle);
int VT_end(int statehandle);
int VT_enter(int statehandle, int sclhandle);
int VT_leave(int sclhandle);

#ifdef __cplusplus
}
#endif

#endif

/* The OpenMP runtimes of the process, and which of them a piece of code would have called. There
 * may be several: each Python extension can bring a private copy of libgomp. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Arguments and results travel as machine words. X(name, how many arguments, ...) */

/* Those that open a region, run it and close it; and the older ones that only open it. */
#define OPENMP_REGION_CALLS(X)                    \
    X(GOMP_parallel, 4)                           \
    X(GOMP_parallel_reductions, 4)                \
    X(GOMP_parallel_sections, 5)                  \
    X(GOMP_parallel_loop_static, 8)               \
    X(GOMP_parallel_loop_dynamic, 8)              \
    X(GOMP_parallel_loop_guided, 8)               \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, 8) \
    X(GOMP_parallel_loop_nonmonotonic_guided, 8)  \
    X(GOMP_parallel_loop_runtime, 7)              \
    X(GOMP_parallel_loop_nonmonotonic_runtime, 7) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, 7)

#define OPENMP_START_CALLS(X)              \
    X(GOMP_parallel_start, 3)              \
    X(GOMP_parallel_sections_start, 4)     \
    X(GOMP_parallel_loop_static_start, 7)  \
    X(GOMP_parallel_loop_dynamic_start, 7) \
    X(GOMP_parallel_loop_guided_start, 7)  \
    X(GOMP_parallel_loop_runtime_start, 6)

/* Then the kind of wait. The doacross calls are variadic, with an argument for each loop. */
#define OPENMP_WAIT_CALLS(X)                                \
    X(GOMP_barrier, 0, BARRIER)                             \
    X(GOMP_barrier_cancel, 0, BARRIER)                      \
    X(GOMP_loop_end, 0, BARRIER)                            \
    X(GOMP_loop_end_cancel, 0, BARRIER)                     \
    X(GOMP_sections_end, 0, BARRIER)                        \
    X(GOMP_sections_end_cancel, 0, BARRIER)                 \
    X(GOMP_single_copy_start, 0, BARRIER)                   \
    X(GOMP_single_copy_end, 1, BARRIER)                     \
    X(GOMP_workshare_task_reduction_unregister, 1, BARRIER) \
    X(GOMP_taskwait, 0, TASK_WAIT)                          \
    X(GOMP_taskwait_depend, 1, TASK_WAIT)                   \
    X(GOMP_taskgroup_end, 0, TASK_WAIT)                     \
    X(GOMP_ordered_start, 0, ORDERED)                       \
    X(GOMP_loop_ordered_static_next, 2, ORDERED)            \
    X(GOMP_loop_ordered_dynamic_next, 2, ORDERED)           \
    X(GOMP_loop_ordered_guided_next, 2, ORDERED)            \
    X(GOMP_loop_ordered_runtime_next, 2, ORDERED)           \
    X(GOMP_loop_ull_ordered_static_next, 2, ORDERED)        \
    X(GOMP_loop_ull_ordered_dynamic_next, 2, ORDERED)       \
    X(GOMP_loop_ull_ordered_guided_next, 2, ORDERED)        \
    X(GOMP_loop_ull_ordered_runtime_next, 2, ORDERED)       \
    X(GOMP_doacross_wait, 16, ORDERED)                      \
    X(GOMP_doacross_ull_wait, 16, ORDERED)

/* Those that take the function of a task first. */
#define OPENMP_TASK_CALLS(X)        \
    X(GOMP_task, 10, TASK_CREATION) \
    X(GOMP_taskloop, 11, TASK_WAIT) \
    X(GOMP_taskloop_ull, 11, TASK_WAIT)

/* Those that enter a section for one thread at a time. */
#define OPENMP_SECTION_CALLS(X)              \
    X(GOMP_critical_start, 0, CRITICAL)      \
    X(GOMP_critical_name_start, 1, CRITICAL) \
    X(GOMP_atomic_start, 0, ATOMIC)

/* X(set, test, unset), for C and for Fortran. */
#define OPENMP_LOCK_CALLS(X)                                      \
    X(omp_set_lock, omp_test_lock, omp_unset_lock)                \
    X(omp_set_lock_, omp_test_lock_, omp_unset_lock_)             \
    X(omp_set_nest_lock, omp_test_nest_lock, omp_unset_nest_lock) \
    X(omp_set_nest_lock_, omp_test_nest_lock_, omp_unset_nest_lock_)

/* Every function that is looked up, as OPENMP_FUNCTION(name), which the user defines. A prefix gnu_
 * or llvm_ stands for the version of a symbol. */
#define OPENMP_FUNCTION_OF_CALL(name, ...) OPENMP_FUNCTION(name)
#define OPENMP_FUNCTIONS_OF_LOCK(set, test, unset) \
    OPENMP_FUNCTION(gnu_##set)                     \
    OPENMP_FUNCTION(gnu_##test)                    \
    OPENMP_FUNCTION(gnu_##unset)                   \
    OPENMP_FUNCTION(llvm_##set) OPENMP_FUNCTION(llvm_##test) OPENMP_FUNCTION(llvm_##unset)
#define OPENMP_FUNCTIONS                          \
    OPENMP_REGION_CALLS(OPENMP_FUNCTION_OF_CALL)  \
    OPENMP_START_CALLS(OPENMP_FUNCTION_OF_CALL)   \
    OPENMP_WAIT_CALLS(OPENMP_FUNCTION_OF_CALL)    \
    OPENMP_TASK_CALLS(OPENMP_FUNCTION_OF_CALL)    \
    OPENMP_SECTION_CALLS(OPENMP_FUNCTION_OF_CALL) \
    OPENMP_LOCK_CALLS(OPENMP_FUNCTIONS_OF_LOCK)   \
    OPENMP_FUNCTION(GOMP_parallel_end)            \
    OPENMP_FUNCTION(omp_get_thread_num)           \
    OPENMP_FUNCTION(omp_get_num_threads)          \
    OPENMP_FUNCTION(__kmpc_fork_call)             \
    OPENMP_FUNCTION(__kmpc_global_thread_num)

enum openmp_function {
#define OPENMP_FUNCTION(name) OPENMP_CALL_##name,
    OPENMP_FUNCTIONS
#undef OPENMP_FUNCTION
        OPENMP_FUNCTION_COUNT
};

struct openmp_runtime {
    struct openmp_runtime *next;
    bool tells_of_gomp; /* through OMPT, so that the wrappers of GOMP_* must not count */
    void *functions[OPENMP_FUNCTION_COUNT];
};

/* The runtime whose `function` the code at `code` would have called without us. If it has none, the
 * process ends as it would at the loader's hands. */
const struct openmp_runtime *openmp_runtime_for(enum openmp_function function, const void *code);

/* That of the body which the thread last began through the wrappers. */
extern __thread const struct openmp_runtime *openmp_running_on;

/* Whether some runtime has accepted our OMPT tool. */
extern _Atomic bool openmp_tool_runs;

#define OPENMP_EACH_0(F) F##_NONE
#define OPENMP_EACH_1(F) F(0)
#define OPENMP_EACH_2(F) OPENMP_EACH_1(F), F(1)
#define OPENMP_EACH_3(F) OPENMP_EACH_2(F), F(2)
#define OPENMP_EACH_4(F) OPENMP_EACH_3(F), F(3)
#define OPENMP_EACH_5(F) OPENMP_EACH_4(F), F(4)
#define OPENMP_EACH_6(F) OPENMP_EACH_5(F), F(5)
#define OPENMP_EACH_7(F) OPENMP_EACH_6(F), F(6)
#define OPENMP_EACH_8(F) OPENMP_EACH_7(F), F(7)
#define OPENMP_EACH_9(F) OPENMP_EACH_8(F), F(8)
#define OPENMP_EACH_10(F) OPENMP_EACH_9(F), F(9)
#define OPENMP_EACH_11(F) OPENMP_EACH_10(F), F(10)
#define OPENMP_EACH_16(F) OPENMP_EACH_11(F), F(11), F(12), F(13), F(14), F(15)
#define OPENMP_PARAMETER(number) uintptr_t word##number
#define OPENMP_ARGUMENT(number) word##number
#define OPENMP_PARAMETER_NONE void
#define OPENMP_ARGUMENT_NONE

/* A wrapper's head, and its call of the runtime's function of the same name. */
#define OPENMP_WRAPPER(name, count)                                     \
    PROBE_EXPORT uintptr_t name(OPENMP_EACH_##count(OPENMP_PARAMETER)); \
    uintptr_t name(OPENMP_EACH_##count(OPENMP_PARAMETER))
#define OPENMP_FORWARD(runtime, name, count)                         \
    ((__typeof__(&(name)))(runtime)->functions[OPENMP_CALL_##name])( \
        OPENMP_EACH_##count(OPENMP_ARGUMENT))

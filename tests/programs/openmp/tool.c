/* A user's own OMPT tool. It counts the threads that find its mark on their region. */
#include <omp-tools.h>
#include <stdio.h>

static _Atomic int regions, members;

static void on_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                     unsigned size, int flags, const void *code)
{
    (void)task, (void)frame, (void)size, (void)flags, (void)code;
    parallel->value = 1234;
    regions++;
}

static void on_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                    unsigned size, unsigned index, int flags)
{
    (void)task, (void)size, (void)index, (void)flags;
    members += endpoint == ompt_scope_begin && parallel->value == 1234;
}

static int initialize(ompt_function_lookup_t look_up, int device, ompt_data_t *data)
{
    (void)device, (void)data;
    ompt_set_callback_t set = (ompt_set_callback_t)look_up("ompt_set_callback");
    set(ompt_callback_parallel_begin, (ompt_callback_t)on_begin);
    set(ompt_callback_implicit_task, (ompt_callback_t)on_task);
    return 1;
}

static void finalize(ompt_data_t *data)
{
    (void)data;
    printf("%d regions, %d members\n", regions, members);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    (void)version, (void)runtime;
    return &tool;
}

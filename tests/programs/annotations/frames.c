/* Frames and tasks of the ITT API that do not nest. Only the tests have its header. */
#ifdef USE_ITT
#include <ittnotify.h>

#include "work.h"

int main(void)
{
    const __itt_domain *domain = __itt_domain_create("picture");
    __itt_string_handle *load = __itt_string_handle_create("load");
    __itt_id first = __itt_id_make(load, 1), second = __itt_id_make(load, 2);
    double start = clock_seconds(CLOCK_MONOTONIC);
    for (int i = 0; i < 4; i++) {
        __itt_frame_begin_v3(domain, NULL);
        __itt_task_begin_overlapped(domain, first, __itt_null, load);
        __itt_task_begin_overlapped(domain, second, __itt_null, load);
        usleep(50000);
        __itt_frame_end_v3(domain, NULL);
        __itt_task_end_overlapped(domain, first);
        __itt_task_end_overlapped(domain, second);
    }
    tell_clock("frames", clock_seconds(CLOCK_MONOTONIC) - start);
    __itt_marker(domain, __itt_null, __itt_string_handle_create("shown"), __itt_scope_global);
    return 0;
}
#endif

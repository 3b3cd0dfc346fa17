#include "advice/advice.h"
#include "report/report.h"

const struct query_view *report_view_at(size_t index)
{
    if (index == 1)
        return &advice_view;
    const struct query_view *const *view = query_views;
    for (index -= index > 1; *view && index; index--)
        view++;
    return *view;
}

const struct query_view *report_view_find(const char *name)
{
    return strcmp(name, advice_view.name) == 0 ? &advice_view : query_view_find(name);
}

#include "report/exports.h"

const struct report_export *const report_exports[] = {&report_folded_export, NULL};

const struct report_export *report_export_find(const char *name)
{
    const struct report_export *const *export = report_exports;
    while (*export && strcmp((*export)->name, name) != 0)
        export ++;
    return *export;
}

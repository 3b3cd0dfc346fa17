#pragma once

#include "report/report.h"

extern const struct report_export report_folded_export;

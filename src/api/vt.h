/* Shared by the parts of libVT. */
#pragma once

#pragma GCC visibility push(default)
#include <VT.h>
#pragma GCC visibility pop

#include "raw/annotations.h"

/* Starts the definition of a call's Fortran form. */
#define VT_FORTRAN(name, ...)                                         \
    __attribute__((visibility("default"))) void name##_(__VA_ARGS__); \
    void name##_(__VA_ARGS__)

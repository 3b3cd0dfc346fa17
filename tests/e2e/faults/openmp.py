"""Faults in how a team of OpenMP threads shares its work."""

from __future__ import annotations

from faults import Case, Run
from harness.process import Shell
from harness.programs import Programs

ENVIRONMENT = {"OMP_WAIT_POLICY": "passive"}


def uneven_threads(_: Shell, programs: Programs, mended: bool, scale: int) -> Run:
    heavy_s, light_s = (0.35, 0.35) if mended else (0.6, 0.1)
    return Run([programs.build("openmp/planted.c", flags="-O2 -g -fopenmp"), 0, scale * heavy_s,
                scale * light_s], env=ENVIRONMENT)


def serial_code(_: Shell, programs: Programs, mended: bool, scale: int) -> Run:
    return Run([programs.build("openmp/planted.c", flags="-O2 -g -fopenmp"), scale * 0.5,
                scale * 0.1, scale * 0.1, *["shared"] * mended], env=ENVIRONMENT)


CASES = [
    Case("openmp-imbalance", uneven_threads, r"^refine at planted\.c:\d+$", r"planted\.c:\d+"),
    Case("serial-time", serial_code, r"^prepare at planted\.c:\d+$", "in parallel"),
]

"""Faults in the work itself: how it is shared among ranks, and how it was compiled."""

from __future__ import annotations

from faults import Case, Run
from harness.mpi import OPENMPI
from harness.process import Shell
from harness.programs import Programs


def uneven_ranks(how: str, variant: str, where: str) -> Case:
    def run(shell: Shell, programs: Programs, mended: bool, scale: int) -> Run:
        seconds = (0.4, 0.4) if mended else (0.1, 0.7)
        return Run([OPENMPI.build(programs, "advice/imbalance.c"), how,
                    *(scale * each for each in seconds)], launcher=OPENMPI.launch(shell, 2))

    return Case("mpi-imbalance", run, where, variant=variant)


def unoptimized(kernel: str, function: str, debug: str = "-g") -> Case:
    def run(_: Shell, programs: Programs, mended: bool, scale: int) -> Run:
        # A frame pointer alone must not pass for a lack of optimization.
        flags = f"{debug} -O2 -fno-omit-frame-pointer" if mended else debug
        return Run([programs.build("advice/kernels.c", flags=flags, libraries="-lm"), kernel,
                    scale])

    return Case("unoptimized-build", run, rf"^{function} (at kernels\.c:\d+|in kernels)$",
                "kernels with -O2", variant=kernel if debug else f"{kernel}-no-debug")


CASES = [
    uneven_ranks("compute", "", r"^relax at imbalance\.c:\d+$"),
    uneven_ranks("turns", "turns", r"^(relax|smooth) at imbalance\.c:\d+$"),
    uneven_ranks("sleep", "sleep", r"^main at imbalance\.c:\d+$"),
    unoptimized("stencil", "relax"),
    unoptimized("matrix", "multiply", debug=""),
    unoptimized("particles", "attract"),
    unoptimized("sparse", "gather", debug=""),
    unoptimized("sort", "insert_all"),
]

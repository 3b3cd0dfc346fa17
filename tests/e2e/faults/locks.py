"""Threads that hold a lock for far longer than they need to."""

from __future__ import annotations

from functools import partial

from faults import Case, Run
from harness.process import Shell
from harness.programs import Programs


def run(work: str, shell: Shell, programs: Programs, mended: bool, scale: int) -> Run:
    return Run([programs.build("advice/locks.c"), "mended" if mended else "faulty", work,
                25 * scale])


CASES = [
    Case("lock-contention", partial(run, work), where=r"add_result at locks\.c:\d+",
         action="out of the locked section", variant=work, analysis="threading",
         needs_idle_machine=work == "compute")
    for work in ("fetch", "compute")
]

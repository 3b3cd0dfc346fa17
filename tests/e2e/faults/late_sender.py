from __future__ import annotations

from faults import Case, Run
from harness.mpi import OPENMPI
from harness.process import Shell
from harness.programs import Programs


def pass_on(shell: Shell, programs: Programs, mended: bool, scale: int) -> Run:
    program = OPENMPI.build(programs, "mpi/waits.c")
    return Run([program, "overlap" if mended else "relay", 0.4 * scale], OPENMPI.launch(shell, 2))


CASES = [Case("late-sender", pass_on, where=r"^small_message at waits\.c:\d+$",
              action="Send before the work", analysis="trace")]

from __future__ import annotations

from faults import Case, Run
from harness.mpi import OPENMPI
from harness.process import Shell
from harness.programs import Programs


def swap_border(shell: Shell, programs: Programs, mended: bool, scale: int) -> Run:
    program = OPENMPI.build(programs, "advice/small_messages.c")
    return Run([program, 150 * scale, 2000 if mended else 1], OPENMPI.launch(shell, 2))


CASES = [Case("small-messages", swap_border, where=r"swap_border at small_messages\.c:\d+",
              action="one MPI_Sendrecv")]

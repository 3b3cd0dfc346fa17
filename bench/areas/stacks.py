from pathlib import Path
from typing import Iterator

from figures import Figure, at_least
from harness import applications
from workbench import Workbench

RATE_HZ = 250
# A stack of perf's is complete if it gets as far as the code that starts a program or a thread.
ROOTS = ("_start", "__libc_start", "start_thread", "_dl_start", "clone", "__clone")


def measure(bench: Workbench) -> Iterator[Figure]:
    """the share of stacks that reach their root"""
    commands = {
        "LAMMPS": applications.lammps(bench.shell, steps=100),
        "hpcc": applications.hpcc(bench.shell, size=1500),
        "OpenBLAS dgemm": [str(bench.programs.build("dgemm.c", libraries="-lopenblas"))],
    }
    # OpenBLAS's kernel for AVX2 is assembly without unwind tables; that for AVX-512 is compiled.
    if "avx2" in Path("/proc/cpuinfo").read_text():
        bench.shell.env["OPENBLAS_CORETYPE"] = "Haswell"
    for name, command in commands.items():
        result = bench.sonde.collect(*command, options=["-interval", 1000 / RATE_HZ])
        bench.perf.record(RATE_HZ, *command)
        stacks = bench.perf.stacks()
        complete = sum(any(frame.startswith(ROOTS) for frame in stack) for stack in stacks)
        yield Figure(f"Complete stacks in {name}", "%", result.metric("Complete Stacks"),
                     at_least(99), 100 * complete / len(stacks), "perf --call-graph dwarf")

from typing import Iterator

from figures import Figure, at_most, interleaved
from workbench import Workbench

THREADS = 64


def measure(bench: Workbench) -> Iterator[Figure]:
    """the memory that the runtime adds to a program"""
    program = bench.programs.build("resident.c")

    def added_bytes(threads: int) -> float:
        alone, profiled = interleaved(
            3, lambda: float(bench.shell.run(program, threads).stdout),
            lambda: float(bench.sonde.collect(program, threads, check=False).outcome.stdout))
        return profiled - alone

    fixed = added_bytes(1)
    yield Figure("Resident memory added for each further thread", "KB",
                 (added_bytes(1 + THREADS) - fixed) / THREADS / 1e3, at_most(256))
    yield Figure("  and for a process with one worker", "KB", fixed / 1e3)

from typing import Iterator

from figures import Figure, interleaved
from harness.sonde import Sonde
from workbench import Workbench

ROUNDS = 7
RUNTIMES = {"libgomp": "gcc", "libomp": "clang"}
CONSTRUCTS = {"region": "a region", "barrier": "a barrier", "task": "a task",
              "critical": "a free critical section"}


def measure(bench: Workbench) -> Iterator[Figure]:
    """what the OpenMP probe adds to each construct, in a team of two"""
    for runtime in RUNTIMES:
        for construct in CONSTRUCTS:
            yield cost(bench, runtime, construct)


def cost(bench: Workbench, runtime: str, construct: str) -> Figure:
    program = bench.programs.build("regions.c", flags="-O2 -g -fopenmp", compiler=RUNTIMES[runtime])
    command = [str(program), construct, "2"]
    sonde = Sonde(bench.sonde.path, bench.shell, "hpc-performance")

    def alone() -> float:
        return float(bench.shell.run(*command).stdout)

    def ours() -> float:
        result = sonde.collect(*command, result=f"{runtime}-{construct}-{next(numbers)}",
                               check=False)
        return float(result.outcome.stdout)

    numbers = iter(range(10 * ROUNDS))
    bare_ns, ours_ns = interleaved(ROUNDS, alone, ours)
    return Figure(f"Time of {CONSTRUCTS[construct]} under {runtime}", "ns", ours_ns, None, bare_ns,
                  "without sonde")

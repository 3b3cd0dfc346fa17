from typing import Iterator

from figures import Figure, at_most_peer_times, interleaved
from workbench import Workbench

ROUNDS = 9


def measure(bench: Workbench) -> Iterator[Figure]:
    """what `threading` adds to a lock and an unlock that do not wait"""
    bench.sonde.analysis = "threading"
    yield pair_cost(bench, "Mutex lock and unlock", "mutex", 2)
    yield pair_cost(bench, "  in a process of one thread", "mutex", 1)
    yield pair_cost(bench, "Read lock and unlock", "rwlock", 2)


def pair_cost(bench: Workbench, name: str, kind: str, thread_count: int) -> Figure:
    command = [str(bench.programs.build("locks.c")), kind, str(thread_count)]
    bare_ns, ours_ns = interleaved(
        ROUNDS, lambda: float(bench.shell.run(*command).stdout),
        lambda: float(bench.sonde.collect(*command, check=False).outcome.stdout))
    return Figure(name, "ns", ours_ns, at_most_peer_times(2), bare_ns, "without sonde")

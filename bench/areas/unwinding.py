from typing import Iterator

from figures import Figure, at_most_peer_times
from harness.stage import REPOSITORY, build_folder
from workbench import Workbench


def measure(bench: Workbench) -> Iterator[Figure]:
    """a warm walk of a stack"""
    (walker,) = build_folder().rglob("libsonde_unwind.a")
    program = bench.programs.build("unwind.c", flags=f"-O2 '-I{REPOSITORY}/src'",
                                   libraries=f"'{walker}' -lunwind")
    (_, our_ns, frames), (_, peer_ns, _) = map(str.split,
                                               bench.shell.run(program).stdout.splitlines())
    yield Figure(f"Warm walk of {frames} frames", "ns", float(our_ns), at_most_peer_times(1),
                 float(peer_ns), "libunwind unw_backtrace")

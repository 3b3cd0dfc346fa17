"""What an area measures with: sonde, its peer and a compiler, in an ordinary user's folder."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from harness.process import Outcome, Shell, Word, require
from harness.programs import Programs
from harness.sonde import Sonde
from harness.stage import REPOSITORY, Stage, remove_tree

PERF_EVENT = "cpu-clock:u"  # all that a user without privileges may sample
PERF_TIMEOUT_S = 300


class Perf:
    """Linux perf, with the latest recording in `data`."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.data = shell.directory / "perf.data"

    def run(self, *arguments: Word) -> Outcome:
        return self._shell.run(require("perf", "linux-perf"), *arguments, timeout=PERF_TIMEOUT_S)

    def record(self, rate_hz: int, *command: Word, options: Sequence[Word] = ()) -> Outcome:
        """Samples CPU time with stacks. Without BPF events, perf ends a second sooner."""
        self.data.unlink(missing_ok=True)
        return self.run("record", "--no-bpf-event", "-e", PERF_EVENT, "-F", rate_hz,
                        "--call-graph", "dwarf", "--user-callchains", *options, "--", *command)

    def sample_count(self) -> int:
        return len(self.run("script", "-F", "tid", "--hide-call-graph").stdout.split())

    def stacks(self) -> list[list[str]]:
        """The functions of each sample, innermost first."""
        text = self.run("script", "-F", "tid,ip,sym", "--no-inline").stdout
        return [[line.split(None, 1)[1] for line in sample.splitlines()[1:]]
                for sample in text.strip().split("\n\n")]


class Workbench:
    def __init__(self, stage: Stage, sonde_path: Path) -> None:
        self.shell = Shell(stage.folder("bench"))
        self.sonde = Sonde(sonde_path, self.shell)
        self.perf = Perf(self.shell)
        self.programs = Programs(stage, REPOSITORY / "bench/programs")
        self.test_programs = Programs(stage, REPOSITORY / "tests/programs")

    def __enter__(self) -> Workbench:
        return self

    def __exit__(self, *_: object) -> None:
        self.shell.close()
        remove_tree(self.shell.directory)

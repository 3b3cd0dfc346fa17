"""Compiles the programs of a source folder, each combination of flags once."""

from __future__ import annotations

import shlex
import subprocess
from pathlib import Path

from harness.stage import Stage, copy_readable

COMPILERS = {".c": "gcc", ".S": "gcc", ".cpp": "g++", ".cc": "g++", ".f90": "gfortran",
             ".F90": "gfortran"}
FLAGS = "-O2 -g"
COMPILE_TIMEOUT_S = 300


class Programs:
    def __init__(self, stage: Stage, sources: Path) -> None:
        self.sources = copy_readable(sources, stage.folder("sources") / sources.name)
        self._stage = stage
        self._built: dict[tuple[object, ...], Path] = {}

    def build(self, *sources: str | Path, flags: str = FLAGS, libraries: str = "",
              compiler: str | None = None, name: str | None = None) -> Path:
        """Returns the program, which is shared: copy it before changing it.

        `sources` are absolute or relative to the source folder, which is also on the include path.
        The first gives the default compiler and name. `libraries` follow them on the command line.
        """
        key = (sources, flags, libraries, compiler, name)
        if key not in self._built:
            first = Path(sources[0])
            output = self._stage.folder("program") / (name or first.stem)
            command = [compiler or COMPILERS[first.suffix], "-D_GNU_SOURCE", "-pthread",
                       f"-I{self.sources}", *shlex.split(flags), "-o", str(output),
                       *(str(self.sources / source) for source in sources),
                       *shlex.split(libraries)]
            done = subprocess.run(command, cwd=output.parent, capture_output=True, text=True,
                                  timeout=COMPILE_TIMEOUT_S)
            assert done.returncode == 0, f"$ {shlex.join(command)}\n{done.stderr}"
            self._built[key] = output
        return self._built[key]

    def library(self, *sources: str | Path, flags: str = FLAGS, libraries: str = "",
                compiler: str | None = None, name: str | None = None) -> Path:
        return self.build(*sources, flags=f"{flags} -shared -fPIC", libraries=libraries,
                          compiler=compiler, name=name or f"lib{Path(sources[0]).stem}.so")

    def line_of(self, source: str, text: str) -> int:
        """The number of the only line of `source` that holds `text`."""
        lines = (self.sources / source).read_text().splitlines()
        (number,) = (number for number, line in enumerate(lines, 1) if text in line)
        return number

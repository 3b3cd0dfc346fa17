"""Real applications. Each recipe writes its input in the shell's folder and returns its command."""

from __future__ import annotations

import re
from pathlib import Path

from harness.mpi import MPI_ENVIRONMENT, MPICH, OPENMPI, SINGLETON_ENVIRONMENT
from harness.process import Shell, require

SERIAL_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def mpirun(shell: Shell, ranks: int, flavor: str = "openmpi") -> list[str]:
    """The launcher's words. `flavor` is openmpi or mpich."""
    return {"openmpi": OPENMPI, "mpich": MPICH}[flavor].launch(shell, ranks)


def _launch(shell: Shell, ranks: int) -> list[str]:
    shell.env.update(MPI_ENVIRONMENT, **SERIAL_ENVIRONMENT, **SINGLETON_ENVIRONMENT)
    return mpirun(shell, ranks) if ranks > 1 else []


def _packaged(path: str, package: str) -> str:
    if not Path(path).exists():
        raise FileNotFoundError(f"{path} is missing: install {package}")
    return Path(path).read_text()


def lammps(shell: Shell, steps: int = 160, cells: int = 20, ranks: int = 1) -> list[str]:
    """The Lennard-Jones melt of LAMMPS's examples, with 4 * cells**3 atoms."""
    script = _packaged("/usr/share/lammps/examples/melt/in.melt", "lammps-examples")
    script = re.sub(r"(?m)^region\s.*", "region box block" + f" 0 {cells}" * 3, script)
    script = re.sub(r"(?m)^run\s.*", f"run {steps}", script)
    path = shell.write(f"in.melt.{cells}.{steps}", script)
    return [*_launch(shell, ranks), require("lmp", "lammps"), "-in", str(path), "-log", "none"]


def hpcc(shell: Shell, size: int = 2000, ranks: int = 1) -> list[str]:
    """HPC Challenge on a 1 x ranks grid, with a matrix of order `size`."""
    lines = _packaged("/usr/share/doc/hpcc/examples/_hpccinf.txt", "hpcc")
    for label, value in (("Ns", size), ("Ps", 1), ("Qs", ranks)):
        lines = re.sub(rf"(?m)^\d+(\s+{label})\s*$", rf"{value}\1", lines)
    shell.write("hpccinf.txt", lines)
    return [*_launch(shell, ranks), require("hpcc", "hpcc")]

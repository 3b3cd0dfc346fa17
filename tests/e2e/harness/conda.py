"""The MPIs and libraries that scripts/install-conda takes from conda-forge."""

from __future__ import annotations

import os
from pathlib import Path

from harness.mpi import Mpi


def prefix(name: str) -> Path:
    """Of an environment in scripts/packages/conda.txt."""
    own_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    cache = Path("/var/cache" if os.geteuid() == 0 else own_cache)
    return Path(os.environ.get("SONDE_CONDA") or cache / "sonde-tests") / name


def link_flags(name: str, *libraries: str) -> str:
    folder = prefix(name)
    return " ".join([f"-L{folder}/lib -Wl,-rpath,{folder}/lib",
                     *(f"-l{library}" for library in libraries)])


def _mpi(name: str, environment_name: str, c_flags: str, fortran_flags: str = "",
         **environment: str) -> Mpi:
    """The wrappers of these packages call conda's compilers, so the system's get flags instead."""
    return Mpi(name, f"{prefix(environment_name)}/bin/mpiexec", "gcc", "gfortran",
               f"it with scripts/install-conda {environment_name}", environment, c_flags,
               fortran_flags)


_MPICH_HEADERS = f"-I{prefix('mpich5')}/include"
_OPENMPI_HEADERS = f"-I{prefix('openmpi5')}/include"
_OPENMPI_FORTRAN = ("mpi_usempif08", "mpi_usempi_ignore_tkr", "mpi_mpifh")
# Intel's package has no headers, but its ABI is that of Debian's MPICH.
_INTEL_HEADERS = "-I/usr/include/x86_64-linux-gnu/mpich"

MPICH5 = _mpi("mpich5", "mpich5", f"{_MPICH_HEADERS} {link_flags('mpich5', 'mpi')}",
              f"{_MPICH_HEADERS} {link_flags('mpich5', 'mpifort', 'mpi')}")
STANDARD_ABI = _mpi("standard-abi", "mpich5",
                    f"-DMPI_ABI {_MPICH_HEADERS} {link_flags('mpich5', 'mpi_abi')}")
OPENMPI5 = _mpi("openmpi5", "openmpi5", f"{_OPENMPI_HEADERS} {link_flags('openmpi5', 'mpi')}",
                f"{_OPENMPI_HEADERS} {link_flags('openmpi5', *_OPENMPI_FORTRAN, 'mpi')}",
                OMPI_MCA_btl="self,sm", PRTE_MCA_if_include="lo",
                PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe")
INTEL_MPI = _mpi("intel-mpi", "intel-mpi", f"{_INTEL_HEADERS} {link_flags('intel-mpi', 'mpi')}",
                 f"{_INTEL_HEADERS} {link_flags('intel-mpi', 'mpifort', 'mpi')}",
                 I_MPI_ROOT=str(prefix("intel-mpi")), I_MPI_FABRICS="shm", I_MPI_HYDRA_IFACE="lo")

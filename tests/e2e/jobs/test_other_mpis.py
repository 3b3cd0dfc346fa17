"""The launchers of the MPIs from conda-forge."""

import shlex

import pytest

from harness.conda import INTEL_MPI, MPICH5, OPENMPI5
from harness.jobs import RANKS_SOURCE, assert_whole_job, digest_count, processes, work_by

pytestmark = pytest.mark.extended


@pytest.fixture(params=[INTEL_MPI, MPICH5, OPENMPI5], ids=str)
def mpi(request):
    return request.param


def test_a_job_has_one_result_and_one_summary(sonde, mpi, app, inside):
    assert_whole_job(mpi.collect(sonde, 3, app, 0.05, inside=inside), 3)


def test_an_abort_loses_no_samples(sonde, mpi, app, inside):
    result = mpi.collect(sonde, 2, app, 0.1, "abort", inside=inside, status=None)
    assert work_by(result) == {0: pytest.approx(0.1, abs=0.035), 1: pytest.approx(0.1, abs=0.035)}


def test_a_scripts_launcher_stays_out_of_the_figures(sonde, shell, mpi, app):
    launcher, *options = mpi.launch(shell, 2)
    shell.write("job.sh", shlex.join([launcher[:-len("mpiexec")] + "mpirun", *options, str(app),
                                      "0.1"]) + "\ntrue\n")
    result = sonde.collect("bash", "job.sh")
    assert (set(work_by(result)), processes(result)) == ({0, 1}, {"bash", "ranks"})


def test_intels_gtool_profiles_the_ranks_that_it_names(sonde, shell, programs):
    outcome = shell.run(*INTEL_MPI.launch(shell, 4), "-gtool",
                        f"{sonde.path} -collect hpc-performance -r res: 0-1",
                        INTEL_MPI.build(programs, RANKS_SOURCE), 0.05)
    result = sonde.open("res")
    assert (set(work_by(result)), digest_count(outcome.stderr)) == ({0, 1}, 1)
    assert "Ranks 2-3 of 4 are missing" in result.notes

"""Jobs on two nodes with their own names, networks and clocks, and under a real Slurm."""

import dataclasses
import shutil

import pytest

from harness.jobs import RANKS_SOURCE, assert_whole_job, digest_count, run_on_cluster, work_by
from harness.mpi import MPICH, OPENMPI

ON_TWO_NODES = {OPENMPI: "mpirun.openmpi -H node1:2,node2:2 -n 4",
                MPICH: "mpirun.mpich -hosts node1:2,node2:2 -n 4"}


def test_a_job_on_two_nodes_has_one_result_and_one_time_axis(sonde, shell, mpi, app, inside):
    collect, launcher = f"{sonde.path} collect hotspots", ON_TWO_NODES[mpi]
    both = f"{launcher} {collect}" if inside else f"{collect} {launcher}"
    outcome = run_on_cluster(shell, "two-nodes", f"{both} {app} 0.05")
    result = sonde.open("r000hs")
    assert_whole_job(result, 4, outcome)
    assert result.metric("Node Count") == 2
    assert result.metric("Elapsed Time") < outcome.wall_s  # the nodes' clocks are 1000 s apart
    assert set(work_by(sonde.open("r000hs.node2", check=False))) == {2, 3}
    assert set(work_by(sonde.open("r000hs.1", check=False))) == {1}


def test_a_node_that_does_not_finalize_saves_its_own_symbols(sonde, shell, programs):
    shutil.copy(programs.build("spin.c"), shell.directory)
    # The program is gone before the other node ends, as if it lay on a disk of its own node.
    shell.write("rank.sh", 'if [ $PMI_RANK = 0 ]; then "$@" ./spin 0.1; rm spin\n'
                           'else "$@" sh -c "while [ -e spin ]; do sleep 0.1; done"; fi\n')
    run_on_cluster(shell, "two-nodes", "mpirun.mpich -hosts node1,node2 -n 2 sh rank.sh "
                                       f"{sonde.path} collect hotspots -r run")
    assert sonde.open("run").functions()["spin"] > 0.05


@pytest.mark.parametrize("hosts, ranks, note", [
    ("head,node1", {0}, "Rank 1 of 2 is missing: only this node was covered"),
    ("node1,node2", set(), "none of its ranks was seen on this node"),
])
def test_a_script_covers_its_own_node_and_tells_how_to_cover_all(sonde, shell, programs, hosts,
                                                                 ranks, note):
    shell.write("job.sh", f"mpirun.openmpi -H {hosts} {OPENMPI.build(programs, RANKS_SOURCE)} 0.1")
    run_on_cluster(shell, "two-nodes", f"{sonde.path} collect hotspots -r run sh job.sh")
    result = sonde.open("run")
    assert set(result.report("hotspots", "-group-by", "rank").by("Rank")) - {None} == ranks
    assert note in result.notes and "directly before the program" in result.notes


@pytest.fixture(scope="module")
def slurm(module_sonde, programs):
    """Runs each job in a folder of its name. Gives its result and outcome by that name."""
    sonde, shell = module_sonde.path, module_sonde.shell
    openmpi, mpich = (each.build(programs, RANKS_SOURCE) for each in (OPENMPI, MPICH))
    pmi2 = "-N 2 -n 4 --mpi=pmi2"
    jobs = {
        "inside": f"srun -N 2 -n 4 --mpi=pmix {sonde} collect hotspots {openmpi} 0.05",
        "outside": f"{sonde} collect hotspots srun {pmi2} -p test -J true {mpich} 0.05",
        "mpirun": f"mpirun.openmpi -n 4 {sonde} collect hotspots {openmpi} 0.05",
        "hydra": f"mpirun.mpich -iface lo -n 4 {sonde} collect hotspots {mpich} 0.05",
        "steps": f"srun {sonde} collect hotspots true; srun {sonde} collect hotspots true",
        "named": f"srun {pmi2} {sonde} -collect performance-snapshot --trace-mpi -r out/snap -- "
                 f"{mpich} 0.05",
        "deferred": f"{sonde} -finalization-mode=deferred -collect hotspots -r res srun {pmi2} "
                    f"{mpich} 0.05",
        "shared": f"srun {sonde} collect hotspots -no-auto-finalize -r res true; "
                  f"srun {sonde} finalize -r res",
        "mistake": f"srun {sonde} collect -intervall 1 true || true",
    }
    for name, line in jobs.items():
        shell.mkdir(name)
        shell.write(f"{name}.sh", f"(cd {name}; {{ {line}; }} >../{name}.out 2>../{name}.err)")
    shell.write("batch.sh", "#!/bin/sh -e\n" + "".join(f". ./{name}.sh\n" for name in jobs))
    shell.mkdir("cancelled")
    outcome = run_on_cluster(shell, "slurm-cluster", f"""
        # Both nodes have one host name, so Open MPI's shared memory segments would collide.
        export OMPI_MCA_btl=self,tcp OMPI_MCA_oob_tcp_if_include=lo
        drain() {{ while [ -n "$(squeue -h)" ]; do sleep 0.1; done; }}
        sbatch -N 2 -n 4 --ntasks-per-node 2 batch.sh
        drain
        cd cancelled
        job=$(sbatch --parsable -N 2 -n 2 -o ../cancelled.out -e ../cancelled.err \
              --wrap 'srun --mpi=pmi2 {sonde} collect hotspots {mpich} 0.1 hang')
        until [ "$(grep -cs ^rank ../cancelled.out)" = 2 ]; do sleep 0.1; done
        scancel "$job"
        drain""")

    def find(name, result="r000hs"):
        own = dataclasses.replace(outcome, stderr=(shell.directory / f"{name}.err").read_text())
        return module_sonde.open(f"{name}/{result}", check=False, outcome=own)

    return find


@pytest.mark.parametrize("name, path", [("inside", "r000hs"), ("outside", "r000hs"),
                                        ("mpirun", "r000hs"), ("hydra", "r000hs"),
                                        ("named", "out/snap")])
def test_a_step_of_a_batch_job_has_one_result(slurm, name, path):
    assert_whole_job(slurm(name, path), 4)


def test_each_step_has_its_own_result(slurm):
    assert [slurm("steps", name).metric("Rank Count") for name in ("r000hs", "r001hs")] == [4, 4]


def test_deferred_finalizing_outside_srun_is_left_to_the_report(slurm):
    result = slurm("deferred", "res")
    assert not (result.path / "result.db").exists() and not digest_count(result.outcome.stderr)
    assert set(work_by(result)) == {0, 1, 2, 3}


def test_the_tasks_of_a_step_finalize_together(slurm):
    result = slurm("shared", "res")
    assert result.outcome.stderr.count("finalized res") == 1
    assert (result.path / "result.db").exists() and result.metric("Rank Count") == 4


def test_a_mistake_prints_once_although_srun_kills_no_rank(slurm):
    assert slurm("mistake").outcome.stderr.count("Did you mean") == 1


def test_a_cancelled_batch_job_keeps_every_ranks_samples(slurm):
    result = slurm("cancelled")
    assert work_by(result) == {0: pytest.approx(0.1, abs=0.035), 1: pytest.approx(0.1, abs=0.035)}
    assert result.metric("Exit Signal").startswith("15")

import pytest

from harness.jobs import RANKS_SOURCE


@pytest.fixture
def app(programs, mpi):
    return mpi.build(programs, RANKS_SOURCE)


@pytest.fixture(params=[True, False], ids=["inside", "outside"])
def inside(request):
    """Whether sonde is put inside the launcher."""
    return request.param

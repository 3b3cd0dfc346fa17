import pytest


@pytest.fixture
def analysis():
    return "hpc-performance"

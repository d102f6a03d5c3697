import pytest

from rnnref.tasks import CaseSampler


@pytest.fixture(scope="module")
def torch():
    torch = pytest.importorskip("torch", reason="PyTorch is not installed; run make torch")
    torch.set_num_threads(1)  # its threads spin while they wait, which is slow on a busy machine
    return torch


@pytest.fixture(params=range(3))
def sampler(request):
    """A generator of random sizes and arrays, for each of three seeds."""
    return CaseSampler.from_seed(request.param)


@pytest.fixture
def make_leaf(torch):
    """make_leaf(array): a tensor whose gradient autograd stores."""
    return lambda array: torch.tensor(array, requires_grad=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that use PyTorch as slow, since importing it takes seconds."""
    for item in items:
        if "torch" in item.fixturenames:
            item.add_marker("slow")

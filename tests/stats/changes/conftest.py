import pytest

from tests.support.processes import ROOT


@pytest.fixture
def real_histories():
    path = ROOT.parent / "shared/data/histories/histories.jsonl.gz"
    if not path.is_file():
        pytest.skip("the real histories are not beside this checkout")
    return path

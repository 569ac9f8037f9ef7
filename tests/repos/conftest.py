import pytest

from benchyard_worker.agent.repos import measuring, paired_benchmark
from benchyard_worker.harness.stopping import StoppingRule


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    """These repositories report exact figures, which more samples would only repeat."""
    monkeypatch.setattr(paired_benchmark, "_READING_SECONDS", 0)
    monkeypatch.setattr(measuring, "_RULE", StoppingRule("auto", budget_seconds=0.005))

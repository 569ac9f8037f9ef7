"""A series of an added workload holds one case, whatever the package's defaults are now."""

import pytest
from pydantic import Field

from benchyard.core.catalogue import WORKLOADS
from benchyard_worker import plugin
from tests.support.api import SimulatedNode


class Base(plugin.Parameters):
    def array_bytes(self, cache_bytes):
        return 1

    def work(self):
        return {"sort": plugin.Work(bytes=8, flops=None)}


class First(Base):
    rows: int = Field(256, ge=1, le=1024)


class OtherDefault(Base):
    rows: int = Field(512, ge=1, le=1024)


class OneMore(OtherDefault):
    stable: bool = False


class ItsOtherDefault(OtherDefault):
    stable: bool = True


@pytest.fixture
def install(monkeypatch):
    def install(parameters):
        workload = plugin.Workload(
            "sort", "Sort", "", parameters, "bytes", ("numpy",), package="s 1"
        )
        monkeypatch.setitem(WORKLOADS, "sort", workload)

    return install


def test_each_value_keeps_its_series_when_defaults_change(app, api, install):
    def series(node, **params):
        return node.run(api, workload="sort", params=params)["results"][0]["series_id"]

    install(First)
    offer = {"backends": {"sort": ["numpy"]}, "packages": {"sort": "s 1"}}
    one, two = SimulatedNode(app, **offer), SimulatedNode(app, hostname="beta", **offer)
    small, other_small = series(one), series(two)
    large = series(one, rows=512)
    install(OtherDefault)
    assert (series(one), series(one, rows=256)) == (large, small)
    assert series(two) not in (small, other_small, large)
    install(OneMore)
    assert (series(one), series(one, rows=256)) == (large, small)
    install(ItsOtherDefault)
    assert series(one) not in (small, large)
    assert series(one, stable=False) == large


def test_a_new_default_that_never_ran_starts_a_series(app, api, install):
    install(First)
    node = SimulatedNode(app, backends={"sort": ["numpy"]}, packages={"sort": "s 1"})
    found = []
    for parameters in (First, OtherDefault, OtherDefault, First):
        install(parameters)
        found.append(node.run(api, workload="sort")["results"][0]["series_id"])
    assert found == [1, 2, 2, 1]

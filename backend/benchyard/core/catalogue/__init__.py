"""The workloads: the built-in ones, and plugins from installed packages.

Each built-in workload is one module here and one folder in `benchyard_worker.kernels`.
"""

from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.catalogue.graph import GRAPH
from benchyard.core.catalogue.im2col import IM2COL
from benchyard.core.catalogue.peak import PEAK
from benchyard.core.catalogue.pi_lstm import PI_LSTM
from benchyard.core.catalogue.plugins import load_plugins
from benchyard.core.catalogue.rnn import RNN
from benchyard.core.catalogue.stream import STREAM
from benchyard.core.errors import BadInput, quote
from benchyard.core.parameters import Parameters
from benchyard.core.workload import Workload

BUILT_IN = {
    workload.name: workload
    for workload in [STREAM, FULLY_CONNECTED, IM2COL, RNN, PI_LSTM, GRAPH, PEAK]
}
_PLUGINS, _LOAD_ERRORS = load_plugins(taken=BUILT_IN)
WORKLOADS = BUILT_IN | _PLUGINS


def find_workload(name: str) -> Workload:
    if name not in WORKLOADS:
        unknown = f"must be one of {', '.join(WORKLOADS)}; got {quote(name)}"
        raise BadInput.at("workload", _LOAD_ERRORS.get(name, unknown))
    return WORKLOADS[name]


def shown_workload(name: str) -> Workload:
    """The workload to display stored results with. Those of a missing plugin show as times."""
    unknown = Workload(name, name, "", Parameters, "seconds", ())  # type: ignore[type-abstract]
    return WORKLOADS.get(name, unknown)

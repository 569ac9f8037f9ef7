"""The workloads. Each is one module here and one folder in `benchyard_worker.kernels`."""

from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.catalogue.graph import GRAPH
from benchyard.core.catalogue.im2col import IM2COL
from benchyard.core.catalogue.peak import PEAK
from benchyard.core.catalogue.pi_lstm import PI_LSTM
from benchyard.core.catalogue.rnn import RNN
from benchyard.core.catalogue.stream import STREAM
from benchyard.core.errors import BadInput, quote
from benchyard.core.workload import Workload

WORKLOADS = {
    workload.name: workload
    for workload in [STREAM, FULLY_CONNECTED, IM2COL, RNN, PI_LSTM, GRAPH, PEAK]
}


def find_workload(name: str) -> Workload:
    if name not in WORKLOADS:
        raise BadInput.at("workload", f"must be one of {', '.join(WORKLOADS)}; got {quote(name)}")
    return WORKLOADS[name]

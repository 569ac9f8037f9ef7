"""Works out which collective a table of nccl-tests measured. Only newer versions print its name."""

from collections.abc import Mapping

_ONCE_AROUND = ("all_gather", "reduce_scatter", "alltoall", "gather", "scatter", "hypercube")


def bus_factor(collective: str, ranks: int) -> float:
    """The bus bandwidth over the algorithm's bandwidth, as nccl-tests defines it."""
    share = (ranks - 1) / ranks
    return 2 * share if collective == "all_reduce" else share if collective in _ONCE_AROUND else 1


def possible_collectives(row: Mapping[str, str], ranks: int) -> list[str]:
    """The collectives that can have printed this row, which should be the table's fastest."""
    reduces = row.get("redop", "") not in ("", "none")
    if row.get("root", "-1") != "-1":
        names = ["reduce"] if reduces else ["broadcast", "gather", "scatter"]
    else:
        names = (
            ["all_reduce", "reduce_scatter", "sendrecv"] if reduces else ["all_gather", "alltoall"]
        )
        if "redop" not in row:  # In old versions, each collective has its own columns.
            names = ["all_gather", "sendrecv"]
        if (check := row.get("check", "N/A")) != "N/A" and "in-place check" in row:
            # These two are never checked in place.
            is_unchecked = check != row["in-place check"] == "N/A"
            names = [each for each in names if (each in ("alltoall", "sendrecv")) == is_unchecked]
    algorithm, bus = float(row["algbw"]), float(row["busbw"])
    fitting = [
        each for each in names if ranks and is_rounded(algorithm * bus_factor(each, ranks), bus)
    ]
    if not ranks and bus > 1.1 * algorithm + 0.02:
        return ["all_reduce"]
    return fitting or names


def is_rounded(gigabytes: float, printed: float) -> bool:
    """Whether the two rates differ by no more than the table's rounding explains."""
    return abs(gigabytes - printed) <= 0.016 + printed / 1000

"""The fake machine that the stand-ins report. An environment variable carries it to children."""

import json
import os
from functools import cache
from pathlib import Path
from uuid import UUID

VARIABLE = "STAND_IN_MACHINE"


def describe(*cards, **facts):
    """Each card is a dict of the facts in which it differs from the default card."""
    return json.dumps({"cards": cards, **facts})


def machine():
    facts = _parse(os.environ.get(VARIABLE))
    # While that file exists, the driver fails as it does in a container that has lost its cards.
    if "outage_file" in facts and Path(facts["outage_file"]).exists():
        return facts | {"nvml_error": 999, "cuda_error": "cudaErrorNoDevice"}
    return facts


@cache
def _parse(description):
    facts = json.loads(description or describe({}))
    return facts | {
        "cards": [_default_card(index) | own for index, own in enumerate(facts["cards"])]
    }


def _default_card(index):
    return {
        "uuid": f"GPU-{UUID(int=index + 1)}",
        "bus": f"0000:{index:02X}:00.0",
        "model": "Stand-in card",
        "memory": 2**34,
        "used": 0,
        "l2": 2**16,  # Small, so that a cold cache takes few copies.
        # No more than _grid.cpp can run.
        "multiprocessors": 8,
        "shared": 2**16,
        "capability": "80",  # It cannot run clusters.
        "ecc": 1,
        "milliwatts": 300_000,
        "enforced_milliwatts": 280_000,
        "clocks": [0, 1200, 2000],
        "max_clocks": [0, 1500, 2000],
        "reasons": 0,
        "processes": 1,  # These are the ones that NVML lists.
        "process_bytes": 0,  # Each of them uses this much.
        "displays": 0,
    }


def shown_to_cuda():
    """The cards that CUDA lists, in another order than NVML's, as on some real machines."""
    cards = [card for card in reversed(machine()["cards"]) if not card.get("forbidden")]
    if (names := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        names = ",".join(map(str, range(len(cards))))
    known = {str(n): card for n, card in enumerate(cards)} | {card["uuid"]: card for card in cards}
    shown = [known[name] for name in names.split(",") if name in known]
    # As before driver R570, one MIG instance hides everything else.
    return [card for card in shown if card.get("mig")][:1] or shown

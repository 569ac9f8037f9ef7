"""Lets a simulated node report a pair with made-up rounds."""

import math

from benchyard.core.pairing import PairSpec, shared_names
from tests.support.api import measurement, outcome

_WOBBLE = [0.001, -0.001, 0.0005, -0.0005]


def progress(claimed, ratio, rounds=4, environments=({"numpy": "2.4"}, {"numpy": "2.4"})):
    """B has `ratio` times the speed of A in every result, within a tenth of a percent."""
    logs = [math.log(ratio) + _WOBBLE[number % 4] for number in range(rounds)]
    made_up = [{"a": 1, "b": ratio, "log_speedup": log, "samples": 9} for log in logs]
    cases = []
    for case in PairSpec(**claimed["pair"]).cases:
        a, b = case.a.parse(), case.b.parse()
        names = shared_names(a.work(), b.work())
        results = [{"name": n, "metric": a.workload.metric, "rounds": made_up} for n in names]
        cases.append(
            {"results": results, "environments": dict(zip("ab", environments, strict=True))}
        )
    return {"seconds": rounds, "cases": cases}


def report_pair(node, claimed, ratio, is_b_wrong=False, **options):
    found = progress(claimed, ratio, **options)

    def side(case, name, seconds, error):
        check = {"error": error, "tolerance": 1e-9}
        measured = [measurement(r["name"], [[seconds]] * 4, check=check) for r in case["results"]]
        return outcome(measurements=measured, environment=case["environments"][name])

    outcomes = [
        {"a": side(case, "a", 1, 0), "b": side(case, "b", 1 / ratio, int(is_b_wrong))}
        for case in found["cases"]
    ]
    pair = {"progress": found, "outcomes": outcomes}
    return node._post_about_job(claimed, "report", outcome=outcome([]), pair=pair)

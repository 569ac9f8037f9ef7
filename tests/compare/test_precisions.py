"""The made-up machines are twice as fast at 16 bits as at 32, and four times as fast at 8."""

import csv

import pytest

from benchyard.cli.comparison_output import print_precisions
from tests.support.fleet import cases

LAYER = {"batch": 4096, "inputs": 4096, "outputs": 4096}


def layers(*dtypes, backend="auto", **changed):
    return cases("fully-connected", backend, dtype=list(dtypes), **LAYER | changed)


def gains(view):
    return {(g["hardware_name"], g["precision"]): g["speedup"]["ratio"] for g in view["gains"]}


def test_each_class_has_the_gain_of_each_precision(fleet, get, pages, capsys, either_database):
    slow, *_ = fleet.add("ash", 3) + fleet.add("birch")
    slow.speed, fleet.noise = 0.5, 0
    fleet.run(
        layers("float32", "bfloat16", "int8") + cases("peak", dtype=["float32", "float64"]),
        speed=lambda machine, case: (
            1 / case.params.item_bytes if "birch" in machine.hostname else 1
        ),
        details=lambda machine, case: {
            "instructions": "native (<b>)" if "ash" in machine.hostname else "emulated (AVX2)",
            "error against float64": "0.004" if machine is slow else "0.002",
        },
    )
    fleet.add("cedar")
    view = get("/precisions")
    assert gains(view) == pytest.approx(
        {
            ("Ash 9000, 32 cores", "bfloat16"): 2,
            ("Ash 9000, 32 cores", "int8"): 4,
            ("Birch 500, 16 cores", "bfloat16"): 4,
            ("Birch 500, 16 cores", "int8"): 16,
        },
        rel=0.01,
    )
    assert view["sentence"] == "On Birch 500, 16 cores, int8 is 16.0× faster than float32."
    assert (view["gains"][0]["instructions"], view["gains"][0]["error"]) == ("native (<b>)", 0.004)
    assert (view["workloads"], view["unmeasured"]) == (
        ["fully-connected", "peak"],
        ["Cedar 7, 64 cores"],
    )
    assert get("/precisions", workload="peak", node="ash-01")["sentence"].startswith("No precision")
    assert "native (&lt;b&gt;)" in pages.get("/precisions").text
    *_, last = csv.DictReader(pages.get("/precisions/cases.csv").text.splitlines())
    assert (last["precision"], last["instructions"]) == ("int8", "emulated (AVX2)")
    print_precisions(view)
    printed = capsys.readouterr()
    assert printed.out.startswith(view["sentence"])
    assert "--on class:3" in printed.err


def test_a_gain_needs_cases_that_differ_only_in_their_precision(fleet, get):
    one, other = fleet.add("ash", 2)
    fleet.run(layers("float32"), on=[other])
    unlike = layers("float32", batch=64) + layers("float32", threads=1)
    fleet.run(layers("int8") + unlike + layers("float32", backend="numpy"), on=[one])
    view = get("/precisions")
    assert (view["gains"], view["sentence"][:15]) == ([], "No node has run")
    assert view["commands"] == [
        "benchyard submit fully-connected -p dtype=float32,float64,bfloat16,float16,int8 "
        "--on class:1"
    ]


def test_a_contended_float32_result_does_not_inflate_the_gain(fleet, get):
    fleet.add("ash")
    fleet.run(layers("float32", "int8") + layers("int8", batch=2048))
    fleet.run(layers("float32", batch=2048), speed=lambda *_: 0.1, is_contended=True)
    [gain] = get("/precisions")["gains"]
    assert (gain["speedup"]["ratio"], gain["flags"]) == (pytest.approx(4, rel=0.03), [])
    assert [case["flags"] for case in gain["cases"]] == [["contended"], []]

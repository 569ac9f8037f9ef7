"""The stand-ins offer nothing that the real packages lack, as far as those are installed."""

import json
import os
import subprocess
import sys
from enum import IntEnum
from importlib import import_module
from inspect import isclass

import pytest

from tests.gpu.environment import only_on_standins, skip_or_fail_without

_COMPARE = """
import functools, importlib, json, sys
try:
    module = importlib.import_module(sys.argv[1])
except ImportError:
    sys.exit(77)
for path, value in json.load(sys.stdin).items():
    real = functools.reduce(getattr, path.split("."), module)
    assert value is None or real == value, path
"""
_PRIVATE_HELPERS = ("machine", "shown_to_cuda", "memory_from", "get_current_stream")


def surface(module):
    """Each public name, with its value if that is a number."""
    names = {}
    for name, member in vars(module).items():
        is_own = (
            getattr(member, "__module__", "").partition(".")[0] == module.__name__.split(".")[0]
        )
        if name.startswith("_") or name in _PRIVATE_HELPERS:
            continue
        if isinstance(member, int):
            names[name] = member
        elif (
            isclass(member) and issubclass(member, IntEnum) and member.__module__ == module.__name__
        ):
            names |= {f"{name}.{each.name}": each.value for each in member}
        elif is_own and not (isclass(member) and issubclass(member, IntEnum)):
            methods = [each for each in vars(member) if not each.startswith("_")]
            names |= dict.fromkeys([name, *(f"{name}.{each}" for each in methods)])
    return names


@only_on_standins
@pytest.mark.parametrize(
    "name",
    ["pynvml", "cupy", "cupy.cuda", "cupy.cuda.runtime"],
)
def test_every_name_and_number_of_a_stand_in_is_the_real_package_s(name):
    names = surface(import_module(name))
    assert names
    compared = subprocess.run(
        [sys.executable, "-P", "-c", _COMPARE, name],
        input=json.dumps(names),
        env=os.environ | {"PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    if compared.returncode == 77:
        skip_or_fail_without(f"the real {name}: `make install DEPENDENCY_GROUPS=real-cuda`")
    assert compared.returncode == 0, compared.stderr

"""Stands in for the decorators of `asv_runner.benchmarks.mark`, where asv is not installed.

asv installs that package beside every suite, so suites import it without depending on it.
"""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


class SkipNotImplemented(NotImplementedError):
    pass


def benchmark(**settings: Any) -> Callable[[Any], Any]:
    def decorate(target: Any) -> Any:
        for name, value in settings.items():
            setattr(target, name, value)
        return target

    return decorate


def skip_benchmark(target: Any) -> Any:
    return benchmark(skip_benchmark=True)(target)


def skip_benchmark_if(condition: object) -> Callable[[Any], Any]:
    return benchmark(skip_benchmark=True) if condition else benchmark()


def skip_params_if(skip_params_list: Any, condition: object = True) -> Callable[[Any], Any]:
    return benchmark(skip_params=skip_params_list) if condition else benchmark()


skip_for_params = skip_params_if


def parameterize(param_dict: dict[str, Any]) -> Callable[[Any], Any]:
    return benchmark(params=[list(each) for each in param_dict.values()], param_names=[*param_dict])


def timeout_at(seconds: float) -> Callable[[Any], Any]:
    return benchmark(timeout=seconds)


def provide_if_missing() -> None:
    if "asv_runner" in sys.modules or importlib.util.find_spec("asv_runner"):
        return
    package, benchmarks = ModuleType("asv_runner"), ModuleType("asv_runner.benchmarks")
    marks = sys.modules[__name__]
    vars(package)["benchmarks"], vars(benchmarks)["mark"] = benchmarks, marks
    sys.modules.update(
        {
            "asv_runner": package,
            "asv_runner.benchmarks": benchmarks,
            "asv_runner.benchmarks.mark": marks,
        }
    )

"""Lists the benchmarks of a Python suite, and sets one up and samples it, as asv would."""

from __future__ import annotations

import importlib
import inspect
import os
import pickle
import platform
import resource
import subprocess
import sys
import tempfile
import textwrap
import time
import timeit
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import asv_suite, linux, profilers
from .asv_suite import Function
from .errors import Failed, Skipped

_CALIBRATION_SECONDS = 0.01
# Cold CPU caches alone seldom add this much to the first call after a set-up.
_COLD_CALL_SECONDS = 0.00025
_LONG_CALL_SECONDS = 1  # Trying whether such a call can be repeated would take too long.
_MAX_COMBINATIONS = 10_000
_CACHE_FILE = "benchyard-setup-cache.pickle"
_TIME_IN_NEW_PROCESS = "import sys, timeit; print('\\n', timeit.timeit(*sys.argv[1:3], number={}))"


def discover(path: str, root: str) -> dict[str, Any]:
    found: dict[str, list[dict[str, Any]]] = {}
    for module in asv_suite.modules_of(asv_suite.open_suite(root, path)):
        for function in asv_suite.functions_of(module):
            function.bind()
            if len(combinations := function.combinations()) > _MAX_COMBINATIONS:
                raise Failed(f"{function.name} has over {_MAX_COMBINATIONS:,} sets of parameters.")
            cache = function.setting("setup_cache")
            shared = {
                "name": function.name,
                "module": module.__name__,
                "kind": function.kind,
                "unit": str(function.setting("unit", "unit")),
                "timeout": function.setting("timeout"),
                "cache": cache and f"{cache.__module__}.{cache.__qualname__}",
                "cache_timeout": getattr(cache, "timeout", None),
            }
            found[function.name] = [{**shared, "params": params} for params, _ in combinations]
    listed = [each for combinations in found.values() for each in combinations]
    return {"python": platform.python_version(), "benchmarks": listed}


class FunctionBenchmark(linux.OwnProcess):
    """Making one only imports its module. Its methods run in a forked process."""

    def __init__(self, benchmark: dict[str, Any]) -> None:
        self._request = benchmark
        asv_suite.open_suite(benchmark["root"], benchmark["path"])
        functions = asv_suite.functions_of(importlib.import_module(benchmark["module"]))
        named = {function.name: function for function in functions}
        if benchmark["name"] not in named:
            raise Failed("The benchmark's module does not define it.")
        self._function: Function = named[benchmark["name"]]

    def fill_cache(self) -> None:
        """Run `setup_cache`. Its folder and its value serve all later processes."""
        self._enter_folder()
        for setup in reversed(self._function.hooks("setup")):
            if _needs_no_arguments(setup):
                setup()
        try:
            value = self._function.setting("setup_cache")()
        except NotImplementedError as error:
            raise Skipped(str(error) or "Its setup_cache skips it.") from None
        Path(_CACHE_FILE).write_bytes(pickle.dumps(value))

    def start(self) -> dict[str, Any]:
        """Set it up and warm it up. Returns how long its calls and its set-up take."""
        self._prepare()
        number = int(self._function.setting("number", 0))
        number = number or int(self._function.kind == "timeraw")
        names = [f"argument{at}" for at in range(len(self._arguments))]
        variables = dict(zip(names, self._arguments), function=self._function.call)
        clock = self._function.setting("timer", time.perf_counter)
        self._timer = timeit.Timer(f"function({', '.join(names)})", timer=clock, globals=variables)
        is_long = self._time(1) >= _LONG_CALL_SECONDS
        if not self._request["warms_up"]:
            return {}
        _refuse_foreign_imports(self._request["foreign_checkout"], self._request["root"])
        if self._setups and number != 1 and not is_long:
            # The function may use up what its set-up made, so that a later call fails.
            with suppress(Exception):
                if not all(self._is_second_call_much_quicker() for _ in range(3)):
                    return self._calibrate(number)
            number = 1
        return self._calibrate(number)

    def sample(self, calls: int, refill_caches: bool) -> tuple[float, bool]:
        """Returns the seconds for one call, and whether the process was preempted meanwhile."""
        self._set_up_again()
        if refill_caches:
            self._time(1)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_nivcsw
        seconds = self._time(calls) / calls
        return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_nivcsw > before

    def profile(
        self, tools: dict[str, str], seconds: float, calls: int, variables: dict[str, str]
    ) -> dict[str, Any]:
        return profilers.profile_function(lambda: self.sample(calls, False), tools, seconds)

    def stop(self) -> None:
        self._run_hooks(self._teardowns)

    def read(self) -> dict[str, Any]:
        """The value of a `track_` or a `peakmem_` function."""
        self._prepare()
        value = self._skippable(self._function.call, *self._arguments)
        if self._function.kind == "peakmem":
            value = linux.peak_bytes(resource.getrusage(resource.RUSAGE_SELF))
        _refuse_foreign_imports(self._request["foreign_checkout"], self._request["root"])
        self.stop()
        if value is None:
            raise Skipped("It returned None.")
        return {"value": float(value)}

    def _enter_folder(self) -> None:
        self._function.bind()
        folder = Path(self._request["cache_folder"] or tempfile.gettempdir())
        folder.mkdir(exist_ok=True)
        os.chdir(folder)

    def _prepare(self) -> None:
        self._enter_folder()
        function, wanted = self._function, self._request["params"]
        values = next((own for texts, own in function.combinations() if texts == wanted), None)
        if values is None:
            raise Failed("The benchmark does not have these parameters.")
        skipped = function.setting("skip_params", [])
        if getattr(function.call, "skip_benchmark", False) or (skipped and values in skipped):
            raise Skipped("It is marked to be skipped.")
        cache = (
            pickle.loads(Path(_CACHE_FILE).read_bytes()) if self._request["cache_folder"] else None
        )
        self._arguments = values if cache is None else (cache, *values)
        self._setups, self._teardowns = function.hooks("setup")[::-1], function.hooks("teardown")
        try:
            self._run_hooks(self._setups)
        except NotImplementedError as error:
            raise Skipped(str(error) or "Its setup skips it.") from None

    def _run_hooks(self, hooks: list[Any]) -> None:
        for hook in hooks:
            hook(*self._arguments)

    def _set_up_again(self) -> None:
        """As in asv, each sample starts from a fresh set-up."""
        self._run_hooks(self._teardowns + self._setups)

    def _is_second_call_much_quicker(self) -> bool:
        """If so, as with a sort in place, each call needs a set-up of its own."""
        self._set_up_again()
        return self._time(1) > 2 * self._time(1) + _COLD_CALL_SECONDS

    def _calibrate(self, number: int) -> dict[str, Any]:
        calls = number or 1
        while True:
            began = time.perf_counter()
            self._set_up_again()
            setup_seconds, cpu_before = time.perf_counter() - began, self.cpu_seconds()
            began = time.perf_counter()
            self._time(calls)
            seconds = time.perf_counter() - began
            if number or seconds >= _CALIBRATION_SECONDS:
                return {
                    "seconds": seconds / calls,
                    "cpu_seconds": (self.cpu_seconds() - cpu_before) / calls,
                    "setup_seconds": setup_seconds,
                    "fixed_calls": number,
                }
            calls = 1 + int(calls * min(100, 1.2 * _CALIBRATION_SECONDS / max(seconds, 1e-9)))

    def _time(self, calls: int) -> float:
        if self._function.kind != "timeraw":
            return max(1e-12, float(self._skippable(self._timer.timeit, calls)))
        code = self._skippable(self._function.call, *self._arguments)
        parts = [textwrap.dedent(part) for part in ((code, "") if isinstance(code, str) else code)]
        command = [sys.executable, "-c", _TIME_IN_NEW_PROCESS.format(calls), *parts]
        variables = {name: str(value) for name, value in self._function.setting("env", {}).items()}
        return float(subprocess.check_output(command, env={**os.environ, **variables}).split()[-1])

    def _skippable(self, call: Any, *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except NotImplementedError as error:
            if type(error).__name__ != "SkipNotImplemented":
                raise
            raise Skipped(str(error) or "It skips itself.") from None


def _needs_no_arguments(function: Any) -> bool:
    with suppress(TypeError):
        return bool(inspect.signature(function).bind())
    return False


def _refuse_foreign_imports(checkout: str | None, root: str) -> None:
    """An editable install would make every revision run the code of the user's checkout."""
    allowed = (sys.prefix, sys.base_prefix, root, str(Path(__file__).parent))
    for name, module in list(sys.modules.items()) if checkout else ():
        file = os.path.realpath(getattr(module, "__dict__", {}).get("__file__") or "/")
        is_allowed = "site-packages" in file or file.startswith(
            tuple(map(os.path.realpath, allowed))
        )
        if file.startswith(f"{checkout}/") and not is_allowed:
            raise Failed(
                f"It imports {name} from {file}, and not from the revision that is measured. "
                "Let `build` install each revision into a virtual environment, and name that "
                "environment's Python as the `interpreter`."
            )

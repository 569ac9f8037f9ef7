"""Finds the benchmarks of a Python suite, by the rules of asv (airspeed velocity)."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import inspect
import itertools
import pkgutil
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from . import asv_marks
from .errors import Failed

_KINDS = {
    "time": "Time",
    "timeraw": "Timeraw",
    "peakmem": "PeakMem",
    "track": "Track",
    "mem": "Mem",
}
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Function:
    """A benchmark function. Its settings are attributes of itself, its class or its module."""

    def __init__(self, name: str, kind: str, owner: Any, attribute: str, module: ModuleType):
        self.name, self.kind, self.attribute = name, kind, attribute
        self._owner, self._module = owner, module

    def bind(self) -> None:
        """Make the instance of its class, if it has one."""
        is_method = inspect.isclass(self._owner)
        instance = self._owner() if is_method else self._owner
        self.call = getattr(instance, self.attribute)
        self._holders = [self.call, *([instance] if is_method else []), self._module]

    def setting(self, name: str, default: Any = None) -> Any:
        values = (getattr(holder, name, None) for holder in self._holders)
        return next((value for value in values if value is not None), default)

    def hooks(self, name: str) -> list[Any]:
        """Its `setup` or `teardown` functions, in any letter case, from the innermost outwards."""
        found = (getattr(h, key) for h in self._holders for key in dir(h) if key.lower() == name)
        return [hook for hook in found if callable(hook)]

    def combinations(self) -> list[tuple[dict[str, str], tuple[Any, ...]]]:
        """Each combination of its parameters: as text by their names, and as the values."""
        axes = list(self.setting("params", []))
        if axes and not isinstance(axes[0], (list, tuple)):
            axes = [axes]  # The values of its only parameter.
        axes = [list(axis) for axis in axes]
        given = [str(name) for name in self.setting("param_names", [])]
        names = [given[at] if at < len(given) else f"param{at + 1}" for at in range(len(axes))]
        texts = itertools.product(*(_distinct([_as_text(v) for v in axis]) for axis in axes))
        names = _distinct(names)
        return [
            (dict(zip(names, own)), values) for own, values in zip(texts, itertools.product(*axes))
        ]


def _as_text(value: object) -> str:
    text = value if isinstance(value, str) and value else _ADDRESS.sub("", repr(value))
    return " ".join(text.split()) or repr(value)


def _distinct(texts: list[str]) -> list[str]:
    """Equal texts are numbered from the second on."""
    seen: Counter[str] = Counter()
    distinct = []
    for text in texts:
        seen[text] += 1
        distinct.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
    return distinct


def open_suite(root: str, inner_path: str) -> str:
    """Import a folder as a package, or a file as a module, and return its name."""
    if not (path := Path(root, inner_path)).exists():
        raise Failed(f"The repository has no {path.name}. Is it ignored by git?")
    name = path.stem if path.is_file() else path.name.replace(".", "_")
    if name in sys.modules:
        if str(path) not in [
            *getattr(sys.modules[name], "__path__", ()),
            getattr(sys.modules[name], "__file__", ""),
        ]:
            raise Failed(f"Python already has a module called {name}; rename {path.name}.")
        return name
    asv_marks.provide_if_missing()
    sys.path += [root, str(Path(root, "src"))]  # Last, so that what the build installed goes first.
    source = path if path.is_file() else path / "__init__.py"
    # Loose files import each other by their bare names. In a package, such a name is a library's:
    # its dask.py must not answer `import dask`.
    if path.is_file() or not source.exists():
        sys.path.append(str(source.parent))
    spec = importlib.util.spec_from_file_location(name, source) if source.exists() else None
    if spec is None:
        spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(path)]
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        if spec.loader and source.exists():
            spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return name


def modules_of(name: str) -> Iterator[ModuleType]:
    module = importlib.import_module(name)
    yield module
    for found in pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}."):
        if not found.name.endswith(".__main__"):
            yield from modules_of(found.name)


def functions_of(module: ModuleType) -> Iterator[Function]:
    prefix = module.__name__.split(".")[1:]
    for name, member in list(vars(module).items()):
        if name.startswith("_"):
            continue
        if inspect.isclass(member) and not inspect.isabstract(member):
            for attribute, method in inspect.getmembers(member, inspect.isroutine):
                yield from _as_function(
                    [*prefix, member.__name__, attribute], method, member, module
                )
        elif inspect.isfunction(member):
            yield from _as_function([*prefix, name], member, module, module)


def _as_function(parts: list[str], member: Any, owner: Any, module: ModuleType) -> list[Function]:
    name = getattr(member, "benchmark_name", None) or ".".join(parts)
    last = name.rpartition(".")[2]
    is_own = inspect.isfunction(getattr(member, "__func__", member))
    return [
        Function(name, kind, owner, parts[-1], module)
        for kind, capitalised in _KINDS.items()
        if is_own and re.match(f"{kind}_.|{capitalised}[A-Z_].", last)
    ]

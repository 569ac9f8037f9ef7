"""Validates a plugin's parameters and work, so that they can be stored, charted and exported."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from benchyard.core.errors import BadInput, quote
from benchyard.core.machine import SMALLEST_NODE
from benchyard.core.parameters import Parameters, Work
from benchyard.core.text import Label
from benchyard.core.workload import Workload

_Number = Annotated[FiniteFloat, Field(gt=-(2**63), lt=2**64)]
_Storable = bool | _Number | Label | Literal[""] | list[Label]
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@contextmanager
def plugin_errors(workload: Workload) -> Iterator[None]:
    """Turn any error in a plugin's code into a refusal of the case that names the plugin."""
    try:
        yield
    except Exception as error:
        cause = error if type(error) is ValueError else f"{type(error).__name__}: {error}"
        raise BadInput.at("params", f"{workload.package} fails on this case: {cause}") from error


def validate_params(workload: Workload, params: Parameters) -> None:
    for name, value in params.model_dump(mode="json").items():
        try:
            _adapter(_Storable).validate_python(value)
        except ValidationError:
            kinds = "a 64-bit number, true or false, one short line of text, or a list of words"
            raise ValueError(f"{name} must be {kinds}") from None
    validated_work(workload, params.resolve(SMALLEST_NODE).work())


def validate_case(workload: Workload, params: Parameters) -> None:
    with plugin_errors(workload):
        validate_params(workload, params)
        if not isinstance(params.resolve(SMALLEST_NODE).array_bytes(0), Integral):
            raise ValueError("its array_bytes() must give a whole number")


def validated_work(workload: Workload, works: dict[str, Work]) -> dict[str, Work]:
    """Return the work with its amounts rounded to integers, and zero replaced by None."""
    if not (isinstance(works, dict) and works and all(type(w) is Work for w in works.values())):
        raise ValueError("its work() must give a dict of result names, each with its Work")
    validated = {}
    for name, work in works.items():
        if _adapter(Label).validate_python(name) != name:
            raise ValueError(f"the result name {quote(name)} has spaces around it")
        validated[name] = Work(_amount(work.bytes), _amount(work.flops), work.footprint_bytes)
        if getattr(validated[name], workload.metric, True) is None:
            raise ValueError(f"its work() must give {workload.metric} above 0 for {quote(name)}")
    return validated


def _amount(amount: float | None) -> int | None:
    if amount is not None and not 0 <= amount < 2**63:
        raise ValueError(f"its work() gives {amount}, which is not a count of bytes or operations")
    return round(amount or 0) or None

"""Keeps different benchmarks that have the same name in different series."""

from collections import Counter

from benchyard.core.results import Params
from benchyard.formats.memory_limits import forget_oldest
from benchyard.formats.parsed_file import ParsedFile, clean_text


class Occurrences:
    """Numbers the benchmarks of one run that share a name. The first needs no number."""

    def __init__(self, parsed: ParsedFile) -> None:
        self._parsed = parsed
        self._counts: Counter[int] = Counter()  # By hash, which is far smaller than a name.

    def __contains__(self, name: str) -> bool:
        return hash((name, "")) in self._counts

    def count(self, name: str, place: str = "") -> Params:
        """Returns the parameters that set this benchmark apart. Call it for failed ones too."""
        key = hash((name, place))
        forget_oldest(self._counts)
        self._counts[key] += 1
        if self._counts[key] == 1:
            return {}
        self._parsed.note(
            "Some benchmarks of one run share a name. They are told apart by their order, "
            "with the parameter occurrence=2, 3 and so on."
        )
        return {"occurrence": self._counts[key]}


class Programs:
    """Tells apart benchmarks of one name that different programs in one log ran.

    A program's name often changes between builds, so it is used only where names collide.
    """

    def __init__(self) -> None:
        self._first: dict[int, str] = {}

    def params(self, name: str, path: str) -> Params:
        program = path and clean_text(path.replace("\\", "/").rpartition("/")[2])
        forget_oldest(self._first)
        if not program or self._first.setdefault(hash(name), program) == program:
            return {}
        return {"in": program}

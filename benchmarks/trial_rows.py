"""Repeats trials, appends each to a file, and sums the file up as rates with their intervals."""

import argparse
import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from scipy.stats import binomtest

Trial = dict[str, Any]  # It has a `verdict`, and its own `seconds` if its set-up must not count.
Rates = dict[str, Callable[[Trial], bool]]


class Row(NamedTuple):
    trial: Callable[[], Trial]
    rates: Rates
    target: str
    trials: int = 20


def within(seconds: float, verdict: str) -> Rates:
    name = f"{verdict} within {seconds:g} s"
    return {name: lambda trial: trial["verdict"] == verdict and trial["seconds"] <= seconds}


def output_of(*command: object, allowed: tuple[int, ...] = (0,), cwd: Path | None = None) -> str:
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, check=False, cwd=cwd)
    if done.returncode not in allowed or (len(allowed) > 1 and not done.stdout):
        raise SystemExit(f"{' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


class TrialLog:
    """It reads the command line. A later run goes on until each row has its number of trials."""

    def __init__(self, description: str, rows: Mapping[str, Row], file: Path) -> None:
        parser = argparse.ArgumentParser(description=description)
        names = f"Of {', '.join(rows)}. Default: all."
        parser.add_argument("rows", nargs="*", metavar="ROW", help=names)
        parser.add_argument("--trials", type=int, help="For each row. 0 only sums the file.")
        parser.add_argument("--neighbour", action="store_true", help="Beside a bursty process.")
        parser.add_argument("--file", type=Path, default=file)
        self._rows, self._options = rows, parser.parse_args()
        if unknown := set(self._options.rows) - set(rows):
            parser.error(f"no such row: {', '.join(unknown)}")
        self.chosen: list[str] = self._options.rows or list(rows)
        self.has_neighbour: bool = self._options.neighbour
        self._file: Path = self._options.file
        self._file.parent.mkdir(parents=True, exist_ok=True)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # It would triple each process's start-up.

    def measure(self, name: str) -> None:
        row = self._rows[name]
        count = row.trials if self._options.trials is None else self._options.trials
        for number in range(len(self._read()[name, self.has_neighbour]), count):
            start = time.monotonic()
            trial = row.trial() | {"row": name, "neighbour": self.has_neighbour}
            seconds = trial.setdefault("seconds", time.monotonic() - start)
            with self._file.open("a") as lines:
                print(json.dumps(trial), file=lines)
            print(f"{name} {number + 1}/{count}: {trial['verdict']}, {seconds:.1f} s", flush=True)

    def report(self) -> None:
        print("Shares of the trials, with 95% intervals. Times are those of the whole command.")
        for (name, has_neighbour), found in sorted(self._read().items()):
            row, seconds = self._rows[name], [trial["seconds"] for trial in found]
            print(f"{name}{', beside a neighbour' * has_neighbour} (target: {row.target})")
            for label, holds in row.rates.items():
                count = sum(map(holds, found))
                low, high = binomtest(count, len(found)).proportion_ci()
                print(f"  {label}: {count} of {len(found)} ({low:.1%} to {high:.1%})")
            print(f"  time: a median of {median(seconds):.1f} s, at most {max(seconds):.1f} s")

    def _read(self) -> dict[tuple[str, bool], list[Trial]]:
        """The trials so far, by their row and by whether they had a neighbour."""
        found = defaultdict(list)
        lines = self._file.read_text().splitlines() if self._file.exists() else []
        for trial in map(json.loads, lines):
            found[trial["row"], trial["neighbour"]].append(trial)
        return found

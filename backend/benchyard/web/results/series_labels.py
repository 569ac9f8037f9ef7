"""Labels for the series of one chart: each label says what sets its series apart."""

from collections import Counter
from collections.abc import Callable, Sequence

from benchyard.core.labels import Labels
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.workload import as_text
from benchyard.results.monitoring import series_title
from benchyard.results.series import SeriesView

Describe = Callable[[SeriesView], str]

# For series whose usual labels are equal, such as those of two nodes with one host name.
_TIE_BREAKERS: list[Describe] = [
    lambda view: f"on {view.hardware_name}",
    lambda view: f"node {view.node_id}" if view.node_id else "without a node",
    lambda view: f"device {view.device}",
    lambda view: f"workload {view.workload}",
    lambda view: f"({view.better} is better)",
    lambda view: repr(view.params),  # The number 1 and the text "1" are otherwise written alike.
    lambda view: f"(id {view.id})",
]


def place_of(view: SeriesView) -> str:
    where = view.hostname or view.hardware_name
    return f"{where}:{view.device}" if view.device.startswith("gpu") else where


def _parameter(name: str, views: Sequence[SeriesView]) -> Describe:
    """A parameter is named if all series share it, or if it tells series of one workload apart."""
    texts = {v.id: f"{name}={as_text(v.params[name])}" if name in v.params else "" for v in views}
    if len(set(texts.values())) == 1:
        # A description leaves out the options that are switched off.
        return lambda view: texts[view.id] * (f" {name}=" in f" {views[0].description}")
    variants = Counter(workload for workload, _ in {(v.workload, texts[v.id]) for v in views})
    return lambda view: texts[view.id] * (variants[view.workload] > 1)


def _branch(view: SeriesView, chosen: str | None) -> str:
    return f"on branch {name}" if (name := chosen or view.only_branch) else ""


def _properties(views: Sequence[SeriesView], branch: str | None) -> list[tuple[Describe, str]]:
    """How to describe each property, and what to say of a series that lacks it."""
    names = dict.fromkeys(name for view in views for name in view.params)
    return [
        (place_of, ""),
        (series_title, ""),
        (lambda view: view.backend, "no backend"),
        (
            lambda view: f"in {view.runtime}" * (view.runtime != DEFAULT_RUNTIME),
            "in the default runtime",
        ),
        *((_parameter(name, views), f"no {name}") for name in names),
        (lambda view: f"imported: {view.source}" * (not view.node_id), "measured here"),
        (lambda view: _branch(view, branch), "on the default branch"),
    ]


def label_series(views: Sequence[SeriesView], branch: str | None = None) -> Labels:
    """What all the series share, and a distinct label for each. `branch` is the one that is shown.

    A single series has its name as its label.
    """
    shared: list[str] = []
    own: list[list[str]] = [[] for _ in views]
    lacking: list[list[str]] = [[] for _ in views]
    for describe, if_missing in _properties(views, branch):
        texts = list(map(describe, views))
        if len(set(texts)) == 1:
            shared.append(texts[0])
            continue
        for words, missing, text in zip(own, lacking, texts, strict=True):
            (words if text else missing).append(text or if_missing)
    labels = [" ".join(words or missing) for words, missing in zip(own, lacking, strict=True)]
    if len({view.unit for view in views}) > 1:
        labels = [f"{label} ({view.unit})" for label, view in zip(labels, views, strict=True)]
    for describe in _TIE_BREAKERS:
        labels = _told_apart(labels, list(map(describe, views)))
    labels = [label.strip() or series_title(views[0]) for label in labels]
    return Labels(", ".join(filter(None, shared)), labels)


def _told_apart(labels: Sequence[str], details: Sequence[str]) -> list[str]:
    """Adds the details to equal labels, where they differ."""
    pairs = list(zip(labels, details, strict=True))
    variants = Counter(label for label, _ in set(pairs))
    return [f"{label} {detail}" if variants[label] > 1 else label for label, detail in pairs]

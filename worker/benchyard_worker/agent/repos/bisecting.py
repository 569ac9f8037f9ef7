"""Finds the commit that made a benchmark slower, by pairing commits with a good one.

It searches the main line first. If that ends at a merge, it goes on in the branch that was merged.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from benchyard.core.errors import BadInput
from benchyard.core.pairing import MIN_THRESHOLD, Both, PairLimits
from benchyard.core.repo_outcomes import (
    Bisection,
    BisectionStep,
    BuildFailed,
    LeftOut,
    Paired,
    RepoFailure,
    Revision,
    left_out,
)
from benchyard.stats.estimates import Variance, sample_variance
from benchyard.stats.verdicts.bisection import CULPRIT_SHARE, narrow, path_between
from benchyard.stats.verdicts.pair_report import ResultVerdict, log_speedups
from benchyard.stats.verdicts.revision_pairs import judge_revisions
from benchyard.stats.verdicts.sequential import SequentialTest
from benchyard_worker.agent.repos.listing import Listed
from benchyard_worker.agent.repos.pairing import PairRequest, pair_revisions
from benchyard_worker.agent.repos.workspace import Workspace

# A commit that is about half as slow can never be told from either end. Its estimate then decides.
_MAX_STEP_ROUNDS, _MAX_CULPRIT_ROUNDS = 12, 40
_MAX_SKIPPED = 100


def bisect(workspace: Workspace, request: PairRequest) -> Bisection:
    """The request's side A is the good revision, and B the bad one."""
    good, bad = request.revisions.a, request.revisions.b
    if not workspace.around.source.parents_between(good.commit, bad.commit):
        raise BadInput.at("good", f"{good.label} must be an ancestor of {bad.label}")
    workspace.announce(f"Pairing {bad.label} with {good.label}.")
    whole = pair_revisions(workspace, replace(request, profiles=False))
    report = judge_revisions(whole)
    if slower := [result for result in report.results if result.verdict == "slower"]:
        slowest = min(slower, key=lambda result: result.speedup.high or 1)
        return _Search(workspace, request, whole, slowest).run()
    if report.failed or not report.results:
        problems = [f"{each.name}: {each.reason}" for each in report.failed or report.new]
        raise RepoFailure(f"{report.sentence} {' '.join(problems[:1])}", whole.log)
    if report.verdict == "inconclusive":
        sentence = f"It is not clear whether there is a slowdown to bisect. {report.sentence}"
        return Bisection(outcome="inconclusive", sentence=sentence, whole=whole)
    sentence = f"There is no slowdown to bisect. {report.sentence}"
    return Bisection(outcome="not slower", sentence=sentence, whole=whole)


class _Search:
    def __init__(
        self, workspace: Workspace, request: PairRequest, whole: Paired, followed: ResultVerdict
    ) -> None:
        self._workspace, self._source = workspace, workspace.around.source
        self._whole, self._followed = whole, followed
        self._size = math.log(followed.speedup.ratio)  # It is negative.
        self._request = replace(request, suite=replace(request.suite, patterns=[followed.name]))
        self._benchmarks = self._list_benchmarks()
        self._steps: list[BisectionStep] = []
        self._skipped: list[LeftOut] = []
        self._round_variance: Variance | None = None

    def run(self) -> Bisection:
        """Quick steps take the noise from the first pair. If they blame no commit, careful ones."""
        results = self._whole.progress.cases[self._followed.case].results
        (rounds,) = (log_speedups(each) for each in results if each.name == self._followed.name)
        self._round_variance = sample_variance(rounds)
        if (found := self._conclude()).outcome != "spread":
            return found
        self._round_variance, self._steps, self._skipped = None, [], []
        return self._conclude()

    def _conclude(self) -> Bisection:
        good, bad = self._request.revisions.a, self._request.revisions.b
        ends = self._search(good.commit, bad.commit)
        before, *candidates = map(self._source.describe, ends)
        culprit = self._pair(before, candidates[-1], CULPRIT_SHARE, _MAX_CULPRIT_ROUNDS, True)
        own = self._result(culprit)
        if not own or math.log(own.speedup.ratio) > CULPRIT_SHARE * self._size:
            return self._spread()
        change = f"made {own.title} {own.change()}"
        if len(candidates) > 1:
            span = f"{len(candidates)} commits from {candidates[0].label} to {candidates[-1].label}"
            sentence = f"One of the {span} {change}. All but the last could not be measured."
            return self._ending("skipped", sentence, candidates=candidates[:100], culprit=culprit)
        (first,) = candidates
        sentence = f"Commit {first.label} {change}."
        found = {"first_slow": first.commit, "candidates": candidates, "culprit": culprit}
        return self._ending("found", sentence, **found)

    def _search(self, good: str, bad: str) -> Sequence[str]:
        """The last fast commit, any that were skipped, and the first slow one."""
        parents = self._source.parents_between(good, bad)
        ends = narrow(path_between(good, bad, parents), lambda commit: self._is_slow(good, commit))
        for merged in parents[ends[-1]] if len(ends) == 2 else ():
            try:
                fork = self._source.merge_base(
                    *map(self._source.describe, (ends[0], merged))
                ).commit
            except BadInput:  # The branch has a history of its own.
                continue
            if fork != merged and self._is_slow(fork, merged):
                return self._search(fork, merged)
        return ends

    def _is_slow(self, good: str, commit: str) -> bool | None:
        """Whether it has over half of the slowdown. None if it cannot be measured."""
        baseline, revision = self._source.describe(good), self._source.describe(commit)
        if len(self._skipped) >= _MAX_SKIPPED:
            return None
        self._workspace.announce(
            f"Step {len(self._steps) + 1}: {revision.label} {revision.subject}"
        )
        try:
            paired = self._pair(baseline, revision, 1 / 2, _MAX_STEP_ROUNDS)
        except BuildFailed as error:
            self._skipped.append(left_out(commit, error))
            return None
        if not (result := self._result(paired)):
            reasons = [each.reason for each in (*paired.failed, *paired.skipped, *paired.new)]
            self._skipped.append(
                left_out(commit, next(iter(reasons), "This commit does not have the benchmark."))
            )
            return None
        speedup = result.speedup.ratio
        is_slow = math.log(speedup) < self._size / 2
        step = BisectionStep(revision=revision, baseline=good, speedup=speedup, is_slow=is_slow)
        self._steps.append(step)
        return is_slow

    def _pair(
        self, a: Revision, b: Revision, share: float, max_rounds: int, is_last: bool = False
    ) -> Paired:
        """Until it is clear whether B has more or less than this share of the slowdown."""
        # A round samples until its noise is a tenth of the threshold, so a large step needs less.
        threshold = min(1, max(MIN_THRESHOLD, -self._size / 2))
        variance = None if is_last else self._round_variance
        request = replace(
            self._request,
            revisions=Both[Revision](a=a, b=b),
            limits=PairLimits(threshold=threshold, seconds=self._request.limits.seconds),
            test=SequentialTest(threshold=0, pivot=share * self._size, round_variance=variance),
            max_rounds=max_rounds,
            benchmarks=self._benchmarks,
            profiles=is_last and self._request.profiles,
        )
        try:
            return pair_revisions(self._workspace, request)
        except BadInput:  # Its command does not report the result.
            return Paired(revisions=request.revisions, limits=request.limits)

    def _result(self, paired: Paired) -> ResultVerdict | None:
        results = judge_revisions(paired).results
        return next((each for each in results if each.name == self._followed.name), None)

    def _list_benchmarks(self) -> list[Listed]:
        request = self._request
        with self._workspace.open(request.revisions.b, request.suite, request.runtimes.b) as built:
            listed = self._workspace.list_benchmarks(built, request.suite)
        return [each for each in listed if each.title == self._followed.name] or listed

    def _spread(self) -> Bisection:
        """It builds up between the last commit that has little and the first that has most."""
        good, bad = self._request.revisions.a.commit, self._request.revisions.b.commit
        path = path_between(good, bad, self._source.parents_between(good, bad))
        shares = {good: 0.0, bad: 1.0} | {
            step.revision.commit: math.log(step.speedup) / self._size
            for step in self._steps
            if step.baseline == good
        }
        end = next(at for at, commit in enumerate(path) if shares.get(commit, 0) > 0.85)
        start = max(at for at, commit in enumerate(path[:end]) if shares.get(commit, 1) < 0.15)
        first, last = (self._source.describe(path[at]) for at in (start + 1, end))
        where = f"the {end - start} commits from {first.label} to {last.label}"
        if start + 1 == end:
            where = f"the commits that {last.label} merges, or it is too unsteady to follow"
        sentence = (
            f"{self._followed.title} is {self._followed.change()}, but no single commit "
            f"causes most of that. The slowdown is spread over several of {where}."
        )
        candidates = list(map(self._source.describe, path[start + 1 : end + 1][:100]))
        return self._ending("spread", sentence, candidates=candidates)

    def _ending(self, outcome: Any, sentence: str, **fields: Any) -> Bisection:
        culprit: Paired | None = fields.get("culprit")
        for profile in culprit.profiles[:1] if culprit else ():
            if profile.functions and profile.functions[0].is_clear:
                sentence = (
                    f"{sentence.removesuffix('.')}; {profile.functions[0].function} grew most."
                )
        return Bisection(
            outcome=outcome,
            sentence=sentence,
            benchmark=self._followed.name,
            steps=self._steps,
            skipped=self._skipped,
            whole=self._whole,
            **fields,
        )

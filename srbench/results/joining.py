"""Decides which runs' results for one method name share a row of a leaderboard."""

import math
from enum import Enum, auto
from typing import TypeAlias

from srbench.results import without_identity
from srbench.results.identity import Identity
from srbench.results.measurements import Measurement

# The relative change in MSE that moves PSNR by 0.001 dB.
MILLIDECIBEL = 10**0.0001 - 1

MethodInRun: TypeAlias = list[Measurement]
"""One run's measurements of one method. They always stay in one row."""
Group: TypeAlias = list[MethodInRun]
"""The results that share a row."""


class Match(Enum):
    """What two sets of results say about each other."""

    APART = auto()
    """They must not share a row."""
    UNKNOWN = auto()
    """Nothing shows whether they are one method. A third run can still link them."""
    SAME_METHOD = auto()
    """They are one method, measured on different data sets."""
    SAME_SCORES = auto()
    """They are one method, and agree on the data sets that they share."""


def join(oldest_first: list[MethodInRun]) -> list[Group]:
    """Groups the results of one method name into rows, adding one run at a time.

    A result joins the rows with which it shares a data set and agrees. If there are none, it joins the row
    of its method. If that method has several rows, nothing says which is right, so it gets a new one.
    """
    groups: list[Group] = []
    for result in oldest_first:
        matches = [(group, _match_groups(group, [result])) for group in groups]
        agreeing = [group for group, match in matches if match is Match.SAME_SCORES]
        same_method = [group for group, match in matches if match is Match.SAME_METHOD]
        if agreeing:
            joined, *others = agreeing
            joined.append(result)
            for other in others:  # this result may be the link between two earlier rows
                if _match_groups(joined, other) is not Match.APART:
                    joined.extend(other)
                    groups.remove(other)
        elif len(same_method) == 1:
            same_method[0].append(result)
        else:
            groups.append([result])
    return groups


def _match_groups(ours: Group, theirs: Group) -> Match:
    """One pair that must stay apart keeps the groups apart. Otherwise the strongest evidence counts."""
    found = {_match(a, b) for a in ours for b in theirs}
    for match in (Match.APART, Match.SAME_SCORES, Match.SAME_METHOD):
        if match in found:
            return match
    return Match.UNKNOWN


def _match(ours: MethodInRun, theirs: MethodInRun) -> Match:
    shared = [(a, b) for a in ours for b in theirs if a.fingerprint == b.fingerprint]
    match = _match_methods(ours[0], theirs[0], share_a_dataset=bool(shared))
    if match is not Match.SAME_METHOD or not shared:
        return match
    # A table has one number for a method on a data set, so even the same method needs two rows for two.
    return Match.SAME_SCORES if all(_scores_agree(a, b) for a, b in shared) else Match.APART


def _match_methods(a: Measurement, b: Measurement, *, share_a_dataset: bool) -> Match:
    ours, theirs = a.method.identity, b.method.identity
    if ours is None or theirs is None:
        if not without_identity.records_agree(a, b):
            return Match.APART
        if share_a_dataset or all(map(without_identity.record_says_what_ran, (a, b))):
            return Match.SAME_METHOD
        return Match.UNKNOWN
    if ours.is_same_method(theirs):
        return Match.SAME_METHOD
    if not share_a_dataset and _may_be_the_same_saved_images(ours, theirs):
        return Match.UNKNOWN
    return Match.APART


def _may_be_the_same_saved_images(ours: Identity, theirs: Identity) -> bool:
    return ours.images is not None and theirs.images is not None and not ours.changes(theirs)


def _scores_agree(a: Measurement, b: Measurement) -> bool:
    """Whether they agree to one digit more than a table shows, which the same weights do on any device."""
    if (a.summary.status, a.summary.seeds) != (b.summary.status, b.summary.seeds):
        return False
    if a.failed:
        return True
    ours, theirs = a.summary.scores, b.summary.scores
    our_metrics, their_metrics = a.requested_metrics, b.requested_metrics
    shared_metrics = our_metrics.keys() & their_metrics.keys()
    if not shared_metrics:
        # Every run stores MSE, so two that were asked for different metrics can still be compared.
        return math.isclose(ours["mse"], theirs["mse"], rel_tol=MILLIDECIBEL)
    for name in shared_metrics:
        digits = max(our_metrics[name].decimals, their_metrics[name].decimals) + 1
        if not math.isclose(ours[name], theirs[name], abs_tol=10**-digits):
            return False
    return True

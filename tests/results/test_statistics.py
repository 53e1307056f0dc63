import numpy as np
import pytest
import scipy.stats

from srbench.results.statistics import p_value_of_increase, paired_difference


@pytest.mark.parametrize("seed", range(5))
def test_the_statistics_equal_scipy_s(seed):
    random = np.random.default_rng(seed)
    ours, theirs = random.normal(30, 2, (2, 3 + 4 * seed, 2))
    gap = paired_difference(ours, theirs, higher_is_better=False)
    expected = scipy.stats.ttest_rel(ours.mean(1), theirs.mean(1)).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(expected)
    assert (gap.wins, gap.wins + gap.losses) == ((ours.mean(1) < theirs.mean(1)).sum(), len(ours))
    a, b = random.normal(1, 1, 9), random.normal(0, 3, 14)
    welch = scipy.stats.ttest_ind(a, b, equal_var=False, alternative="greater")
    assert p_value_of_increase(a, b) == pytest.approx(welch.pvalue)

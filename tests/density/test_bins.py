import json

import numpy as np
import pytest

from pipeline_lib.density.bins import Bins, make_bins
from pipeline_lib.errors import StudyError

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(("rows", "count"), [(200, 20), (10_000, 44)])
def test_default_bins_have_equal_mass(rows, count):
    doses = RANDOM.gamma(2, size=rows)
    bins = make_bins(doses, None, is_discrete=False)
    sizes = np.bincount(bins.index(doses))
    assert bins.count == len(sizes) == count
    assert np.ptp(sizes) <= 2


def test_ties_merge_bins():
    doses = np.r_[np.zeros(500), RANDOM.random(500)]
    bins = make_bins(doses, 10, is_discrete=False)
    assert bins.count < 10
    assert np.all(np.diff(bins.edges) > 0)


def test_a_dose_on_an_edge_is_in_the_upper_bin_whatever_the_rounding():
    bins = make_bins(np.array([0.0, 1.0]), [0.0, 0.3, 1.0], is_discrete=False)
    assert bins.index(np.array([-0.1, 0, 0.7 - 0.4, 0.3, 1, 1.1])).tolist() == [-1, 0, 1, 1, 1, 2]


def test_a_stray_dose_is_alone_in_its_bin():
    doses = np.append(RANDOM.random(999), 1000)
    bins = make_bins(doses, 20, is_discrete=False)
    assert bins.count == 20
    assert np.bincount(bins.index(doses))[-1] == 1


def test_few_values_each_get_a_bin():
    doses = np.repeat([0.0, 5, 10, 20, 40], [900, 1, 50, 2, 47])
    bins = make_bins(doses, None, is_discrete=True)
    assert bins.index(bins.values).tolist() == [0, 1, 2, 3, 4]


def test_pooling_leaves_each_heap_alone():
    doses = np.r_[np.arange(300.0), np.repeat([50.0, 100, 200], 200)]
    bins = make_bins(doses, 10, is_discrete=True)
    values_in_bin = np.bincount(bins.index(bins.values))
    assert values_in_bin[bins.index(np.array([50.0, 100, 200]))].tolist() == [1, 1, 1]
    assert values_in_bin.min() >= 1
    assert bins.count <= 12


@pytest.mark.parametrize(
    ("doses", "setting", "is_discrete", "message"),
    [
        ([0, 1, 5], [0.0, 1.0, 4.0], False, "cover every dose"),
        ([2, 2, 2], None, False, "under two distinct"),
        ([0] * 99 + [1], 4, False, "one bin"),
        ([0, 1], [0.0, 2.0, 3.0], True, "one bin"),
    ],
)
def test_refusals(doses, setting, is_discrete, message):
    with pytest.raises(StudyError, match=message):
        make_bins(np.array(doses, dtype=float), setting, is_discrete)


@pytest.mark.parametrize("is_discrete", [False, True])
def test_json_keeps_every_bit(is_discrete):
    bins = make_bins(RANDOM.poisson(5, 100) / 3, 4, is_discrete)
    back = Bins.from_json(json.loads(json.dumps(bins.to_json())))
    np.testing.assert_array_equal(back.edges, bins.edges)
    np.testing.assert_array_equal(back.values, bins.values)

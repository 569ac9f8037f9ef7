import math
import re

import pytest

from benchyard.core.change_wording import (
    format_change,
    format_change_with_interval,
    format_interval,
    format_share_change,
    unit_for_words,
)
from benchyard.core.triage import Step
from benchyard.core.units import MEMORY, relative_change


@pytest.mark.parametrize(
    ("speedup", "text"),
    [
        (1 / 1.15, "15% slower"),
        (1.15, "15% faster"),
        (1.102, "10% faster"),
        (1.041, "4.1% faster"),
        (1 / 1.5, "50% slower"),
        (1 / 1.6, "1.6× slower"),
        (1 / 1.99, "2.0× slower"),
        (2.44, "2.4× faster"),
        (1 / 16.2, "16× slower"),
        (44_667, "45,000× faster"),
        (1.0004, "no change"),
        (1, "no change"),
        (0, "slower"),
        (1e36, "faster"),
        (math.inf, "faster"),
        (None, "–"),
    ],
)
def test_a_change_without_an_interval_has_two_digits(speedup, text):
    assert format_change(speedup) == text


@pytest.mark.parametrize(
    ("margin", "text"),
    [(0.0005, "12.34%"), (0.005, "12.3%"), (0.05, "12%"), (0.5, "12%"), (600, "12%")],
)
def test_a_change_has_only_the_digits_that_its_interval_supports(margin, text):
    low, high = 1.1234 * math.exp(-margin), 1.1234 * math.exp(margin)
    assert format_change(1.1234, low=low, high=high) == f"{text} faster"


def test_a_change_that_is_smaller_than_its_noise_has_one_digit():
    assert format_change(1.0034, low=0.95, high=1.06) == "0.3% faster"


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (1 / 1.046, 1 / 1.036, "3.6 to 4.6% slower"),
        (3.1, 4.9, "3.1 to 4.9× faster"),
        (1234, 2345, "1,200 to 2,300× faster"),
        (1 / 1.004, 1.007, "0.4% slower to 0.7% faster"),
        (0.4, 1.2, "2.5× slower to 20% faster"),
        (0.00059, 44_667, ""),
        (1e-37, 2e-37, ""),
        (1.1, 1.1, ""),
        (None, None, ""),
    ],
)
def test_an_interval_is_in_words_unless_it_says_nothing(low, high, text):
    assert format_interval(low, high) == text


@pytest.mark.parametrize(
    ("speedup", "low", "high", "text"),
    [
        (1 / 1.041, 1 / 1.046, 1 / 1.036, "4.1% slower (3.6 to 4.6%)"),
        (1.001, 1 / 1.004, 1.007, "between 0.4% slower and 0.7% faster"),
        (1.05, 1 / 1.003, 1.1, "between 0.3% slower and 10% faster"),
        (1.05, 1, 1.1, "between 0.01% slower and 10% faster"),
        (5.1, 0.00059, 44_667, "not known yet"),
        (5.1, None, None, "not known yet"),
        (30, 3, 300, "30× faster"),
        (1e-36, 0.9e-36, 1.1e-36, "slower"),
    ],
)
def test_a_change_and_its_interval_read_as_one_phrase(speedup, low, high, text):
    assert format_change_with_interval(speedup, low, high) == text


@pytest.mark.parametrize(
    ("metric", "before", "after", "text"),
    [
        ("seconds", 1, 1.15, "15% slower"),
        ("bytes", 115e9, 100e9, "15% slower"),
        ("bytes", 100e9, 115e9, "15% faster"),
        ("B:lower", 100, 150, "50% worse"),
        ("widgets:higher", 1000, 1001, "1,000 widgets → 1,001 widgets"),
        ("widgets:lower", 0, 3, "0 widgets → 3 widgets"),
    ],
)
def test_times_rates_and_counts_read_alike(metric, before, after, text):
    assert Step(before, after, relative_change(before, after), None, None).describe(metric) == text


def test_a_change_and_its_reversal_have_the_same_size_and_never_a_sign_or_an_exponent():
    for step in range(1, 400):
        speedup = math.exp((step / 100) ** 2.5)
        text = format_change(speedup)
        assert re.fullmatch(r"no change|[\d,.]+[%×] faster", text)
        assert format_change(1 / speedup) == text.replace("faster", "slower")


def test_a_value_that_is_no_speed_is_better_or_worse():
    assert format_change(3, MEMORY) == format_change(3, unit_for_words(False)) == "3.0× better"
    assert format_change(0.8, unit_for_words(True)) == "25% slower"


def test_a_share_changes_by_points():
    assert format_share_change(0.4, 0.65) == "25 points more"
    assert format_share_change(0.1, 0.088) == "1.2 points less"
    assert format_share_change(0.1, 0.1) == "no change"

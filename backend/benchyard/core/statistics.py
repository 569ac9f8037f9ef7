"""Pure functions over samples."""

import math
import statistics
from collections.abc import Sequence

# For normal data the median's standard error is 1.253 sigma / sqrt(n), and sigma is IQR / 1.349.
_MEDIAN_ERROR_PER_IQR = 1.253 / 1.349


def relative_iqr(samples: Sequence[float]) -> float:
    """The width of the middle half of the samples, as a share of their median."""
    if len(samples) < 2:
        return 0.0
    low, middle, high = statistics.quantiles(samples, n=4, method="inclusive")
    return (high - low) / middle


def median_error(samples: Sequence[float]) -> float:
    """The median's relative standard error, were the samples independent.

    They are not, so this serves to stop sampling and never as an error bar.
    """
    return _MEDIAN_ERROR_PER_IQR * relative_iqr(samples) / math.sqrt(len(samples))

import ctypes

import numpy as np
import pytest

from benchyard.core.precisions import FULL_PRECISIONS


@pytest.mark.parametrize("name", FULL_PRECISIONS)
def test_each_row_agrees_with_numpy_and_c(name):
    precision = FULL_PRECISIONS[name]
    assert np.dtype(getattr(ctypes, f"c_{precision.c_type}")) == np.dtype(name)
    assert precision.item_bytes == np.dtype(name).itemsize
    assert precision.epsilon == np.finfo(name).eps

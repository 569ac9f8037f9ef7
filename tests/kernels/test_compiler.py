import llvmlite
import numpy as np

from benchyard_worker.kernels.tuned import compiler


def test_kernels_from_another_compiler_or_with_other_settings_are_never_reused(monkeypatch):
    folders = [compiler._cache_folder().name]
    for package in (llvmlite, np):
        monkeypatch.setattr(package, "__version__", "99")
        folders.append(compiler._cache_folder().name)
    monkeypatch.setenv("NUMBA_OPT", "0")
    folders.append(compiler._cache_folder().name)
    assert len(set(folders)) == 4

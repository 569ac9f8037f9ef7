"""Like CuPy's, this loads a libcublasLt. Its C functions hand their arguments to _lt.py."""

import ctypes
import traceback

from cupy._kernels import _build
from cupy.cuda import _lt

_INTERNAL_ERROR = 14
_TYPES = {
    "p": ("void*", ctypes.c_void_p),
    "i": ("int", ctypes.c_int),
    "l": ("long", ctypes.c_long),
}
_PROTOTYPES = {
    "Create": "p",
    "MatmulDescCreate": "pii",
    "MatmulDescSetAttribute": "pipl",
    "MatrixLayoutCreate": "pilll",
    "MatmulPreferenceCreate": "p",
    "MatmulPreferenceSetAttribute": "pipl",
    "MatmulPreferenceDestroy": "p",
    "MatmulAlgoGetHeuristic": "pppppppipp",
    "MatmulAlgoCapGetAttribute": "piplp",
    "Matmul": "pppppppppppppplp",
}


class CUBLASError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"cuBLAS status {status}")
        self.status = status


def _source(name, kinds):
    declared = ", ".join(f"{_TYPES[kind][0]} a{n}" for n, kind in enumerate(kinds))
    passed = ", ".join(f"a{n}" for n in range(len(kinds)))
    pointer = f"int (*to_{name})({declared});"
    return f"{pointer} int cublasLt{name}({declared}) {{ return to_{name}({passed}); }}"


def _callback(name, kinds):
    def status_of(*arguments):
        try:
            getattr(_lt, name)(*arguments)
        except _lt.Refusal as refusal:
            return refusal.args[0]
        except Exception:
            traceback.print_exc()
            return _INTERNAL_ERROR
        return 0

    return ctypes.CFUNCTYPE(ctypes.c_int, *(_TYPES[kind][1] for kind in kinds))(status_of)


_functions = "\n".join(map(_source, _PROTOTYPES, _PROTOTYPES.values()))
_library = _build(
    f'extern "C" {{ long cublasLtGetVersion() {{ return 120901; }} {_functions} }}',
    "-pipe -shared -fPIC -nostdlib -Wl,-soname,libcublasLt.so.12",
)
_callbacks = {name: _callback(name, kinds) for name, kinds in _PROTOTYPES.items()}
for _name, _function in _callbacks.items():
    _address = ctypes.cast(_function, ctypes.c_void_p).value
    ctypes.c_void_p.in_dll(_library, f"to_{_name}").value = _address

"""Load faiss with a quick BLAS."""

import os
from functools import cache
from typing import Any
from unittest.mock import patch

from threadpoolctl import threadpool_info

_WITH_AVX2 = {"Haswell", "Zen", "SkylakeX", "Cooperlake", "SapphireRapids"}


@cache
def load_faiss() -> Any:
    """Its wheel has an old OpenBLAS, which takes a recent processor for one without AVX.

    NumPy's own knows better. The variable is read once, as the library loads.
    """
    kernels = {pool.get("architecture") for pool in threadpool_info()}
    is_open = kernels & _WITH_AVX2 and "OPENBLAS_CORETYPE" not in os.environ
    with patch.dict(os.environ, {"OPENBLAS_CORETYPE": "Haswell"} if is_open else {}):
        import faiss
    return faiss

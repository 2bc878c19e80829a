"""Makes student code behave alike on every NumPy version that we support."""

import functools
import warnings
from typing import Any

import numpy as np

SCALAR_SLOT = "Conversion of an array with ndim > 0 to a scalar"
ONLY_WARNS = np.lib.NumpyVersion(np.__version__) < "2.4.0"
_add_filter = warnings.filterwarnings


def refuse_arrays_as_scalars() -> None:
    """Newer NumPy raises when a size-1 array is used as a number. Make older NumPy do so too."""
    if ONLY_WARNS:
        _add_filter("error", SCALAR_SLOT, DeprecationWarning)


@functools.cache
def install() -> None:
    # An alias that works on Gradescope's NumPy must not fail on a newer one.
    vars(np).setdefault("row_stack", np.vstack)
    if ONLY_WARNS:
        for name in ("filterwarnings", "simplefilter", "resetwarnings"):
            setattr(warnings, name, _keeping_our_filter(getattr(warnings, name)))


def _keeping_our_filter(change_filters: Any) -> Any:
    @functools.wraps(change_filters)
    def wrapper(*args: Any, **kwargs: Any) -> None:
        change_filters(*args, **kwargs)
        refuse_arrays_as_scalars()

    return wrapper

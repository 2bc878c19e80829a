"""Extra credit: polynomial features. Check your work with: pytest -k mapFeature"""

import numpy as np


def mapFeature(x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    """Map n values each of x₁ and x₂ to all their monomials of total degree 0 to 6.

    Returns an n×28 array with the columns 1, x₁, x₂, x₁², x₁x₂, x₂², …, x₂⁶, in any fixed order.
    """
    raise NotImplementedError

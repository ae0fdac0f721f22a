import numpy as np

from rollmark.samples import Trace


def drawn(curve):
    """Two seconds of ink along `curve`, a function from 0..1 to x + iy."""
    points = np.asarray(curve(np.linspace(0, 1, 200)), complex)
    return Trace(
        np.arange(200) * 10.0, np.column_stack([points.real, points.imag]), np.ones(200, bool)
    )

"""How sure a share is."""

import math
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of the share `count / total`."""
    centre, weight = count + _Z**2 / 2, total + _Z**2
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return (centre - spread) / weight if count else 0.0, (centre + spread) / weight if count < total else 1.0

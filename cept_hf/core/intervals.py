"""How sure a share is."""

import math

_Z = 1.959964  # for 95%


def wilson_interval(hits: int, cases: int) -> tuple[float, float]:
    centre = (hits + _Z**2 / 2) / (cases + _Z**2)
    spread = _Z * math.sqrt(hits * (cases - hits) / cases + _Z**2 / 4) / (cases + _Z**2)
    return max(centre - spread, 0.0), min(centre + spread, 1.0)

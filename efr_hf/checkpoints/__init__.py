"""The trigger models that ship with the package."""

from pathlib import Path

from cept_hf.checkpoints import Shipped

SHIPPED = Shipped(Path(__file__).parent, ("base", "ediref"))


def checkpoint(name: str = "base") -> str:
    """The folder of a shipped trigger model, by its name.

    Example:
        >>> flips = pipeline("emotion-flip", model=checkpoint("ediref"))
    """
    return SHIPPED.folder(name)

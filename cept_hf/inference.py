"""Moved to precision.py."""

from .precision import has_native_bf16, merged_for_inference, speed_up

__all__ = ["has_native_bf16", "merged_for_inference", "speed_up"]

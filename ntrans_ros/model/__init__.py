"""NTrans-Net. This package knows only tensors."""

from pathlib import Path

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights" / "ntrans.safetensors"

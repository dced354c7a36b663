"""NTrans-Net. This package knows only tensors."""

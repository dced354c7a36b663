"""Tuning glibc's allocator and OpenCV, in processes of ours that handle a stream of frames."""

import ctypes
import platform

import cv2

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """For commands only: a library call must leave its caller's process as it is."""
    cv2.setNumThreads(1)  # so that `threads` bounds what we take
    reuse_freed_memory()


def reuse_freed_memory() -> None:
    """glibc hands large arrays back to the kernel, and faulting them in again costs more than filling them."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # the most that it takes
        libc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)

"""Keeps the daemon's resident memory small. Both calls are glibc's, and do nothing with another C library."""

import ctypes

_M_ARENA_MAX = -8
_LIBC = ctypes.CDLL(None)


def share_one_arena() -> None:
    """By default each thread gets a heap of its own, which gains nothing under Python's global lock."""
    if set_option := getattr(_LIBC, "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)

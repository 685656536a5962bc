"""Silences llama.cpp, keeping its errors: its functions return only that they failed, not why."""

import ctypes

import llama_cpp

_GGML_LOG_LEVEL_ERROR = 4
_errors: list[str] = []


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _data: ctypes.c_void_p) -> None:
    if level == _GGML_LOG_LEVEL_ERROR:
        _errors.append(text.decode(errors="replace").strip())


def capture() -> None:
    _errors.clear()
    llama_cpp.llama_log_set(_keep_errors, ctypes.c_void_p())


def first_error() -> str:
    """The first since `capture` is the cause; the later ones are its echoes."""
    return _errors[0].split(": ", 1)[-1] if _errors else "llama.cpp gave no reason"

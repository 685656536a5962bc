"""ChatML messages to tokens, and tokens to text."""

import ctypes
import re
from collections.abc import Sequence

import llama_cpp

from agent.core.errors import UnavailableError
from agent.llm.interface import Message

# Some GGUFs mark <|im_end|> as an ordinary added token, which llama.cpp matches even in plain text.
_INSIDE_MARKER = re.compile(r"(?<=<)(?=\|)")


class Vocabulary:
    def __init__(self, model: llama_cpp.llama_model_p, name: str) -> None:
        handle = llama_cpp.llama_model_get_vocab(model)
        assert handle
        self.handle = handle
        self.size = llama_cpp.llama_vocab_n_tokens(self.handle)
        self._start, self._end = (self._encode(marker, special=True) for marker in ("<|im_start|>", "<|im_end|>"))
        if len(self._start) != 1 or len(self._end) != 1:
            raise UnavailableError(f"{name} is not a ChatML model: it has no <|im_start|> and <|im_end|> tokens.")
        wants_bos = llama_cpp.llama_vocab_get_add_bos(self.handle)
        self.opening = [llama_cpp.llama_vocab_bos(self.handle)] if wants_bos else []
        self.invitation = self._start + self._plain("assistant\n")

    def turns(self, messages: Sequence[Message]) -> list[int]:
        """Only this method makes control tokens: whatever a message says stays text."""
        tokens: list[int] = []
        for message in messages:
            tokens += self._start + self._plain(f"{message.role}\n{message.content}") + self._end + self._plain("\n")
        return tokens

    def ends_turn(self, token: int) -> bool:
        return token in self._start + self._end or llama_cpp.llama_vocab_is_eog(self.handle, token)

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(1024)
        size = llama_cpp.llama_token_to_piece(self.handle, llama_cpp.llama_token(token), buffer, len(buffer), 0, True)
        return buffer.raw[: max(0, size)]

    def _plain(self, text: str) -> list[int]:
        return [token for part in _INSIDE_MARKER.split(text) for token in self._encode(part, special=False)]

    def _encode(self, text: str, *, special: bool) -> list[int]:
        data = text.encode(errors="replace")
        tokens = (llama_cpp.llama_token * (len(data) + 4))()
        count = llama_cpp.llama_tokenize(self.handle, data, len(data), tokens, len(tokens), False, special)
        return tokens[:count]

"""Speed and RAM with a file of Hermes-3-8B's geometry and random weights. It says nothing about quality."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

from agent.llm.workers.convert import add_geometry
from scripts.benchmarks.figure import Figure, Options
from scripts.benchmarks.model_speed import Trial, compare
from scripts.benchmarks.stock import weights_of

_LAYERS, _WIDTH, _FEED_FORWARD, _KV_WIDTH, _VOCABULARY = 32, 4096, 14336, 1024, 128_256
_GEOMETRY = {
    "num_hidden_layers": _LAYERS,
    "hidden_size": _WIDTH,
    "intermediate_size": _FEED_FORWARD,
    "vocab_size": _VOCABULARY,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 131_072,
    "rope_theta": 500_000,
    "rms_norm_eps": 1e-5,
}
_Type = gguf.GGMLQuantizationType
_SCALES_AT = {_Type.Q4_K: slice(0, 4), _Type.Q6_K: slice(208, 210)}
"""Where a block keeps its 16-bit scales, which must be small numbers and not random bits."""


def measure(options: Options) -> Iterator[Figure]:
    write_file(path := options.scratch / "8b-geometry.gguf")
    yield from compare(replace(options, model=str(path)), "8B geometry", Trial(read=128, written=12, repeats=5), 5.6)


def write_file(path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    add_geometry(writer, _GEOMETRY)
    _add_tokenizer(writer)
    tensors = list(_tensors())
    for name, kind, shape in tensors:
        size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
        writer.add_tensor_info(f"{name}.weight", shape, np.dtype(np.float32), size, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for _, kind, shape in tensors:
        writer.write_tensor_data(np.ones(shape, np.float32) if kind == _Type.F32 else _random_blocks(kind, shape))
    writer.close()


def _tensors() -> Iterator[tuple[str, _Type, tuple[int, ...]]]:
    yield "token_embd", _Type.Q4_K, (_VOCABULARY, _WIDTH)
    yield "output_norm", _Type.F32, (_WIDTH,)
    yield "output", _Type.Q6_K, (_VOCABULARY, _WIDTH)
    for layer in range(_LAYERS):
        # Q4_K_M spends more bits on two tensors of the first and last eighth of the layers, and of every third between.
        finer = _Type.Q6_K if layer < 4 or layer >= 28 or (layer - 4) % 3 == 2 else _Type.Q4_K
        for name, kind, shape in (
            ("attn_norm", _Type.F32, (_WIDTH,)),
            ("attn_q", _Type.Q4_K, (_WIDTH, _WIDTH)),
            ("attn_k", _Type.Q4_K, (_KV_WIDTH, _WIDTH)),
            ("attn_v", finer, (_KV_WIDTH, _WIDTH)),
            ("attn_output", _Type.Q4_K, (_WIDTH, _WIDTH)),
            ("ffn_norm", _Type.F32, (_WIDTH,)),
            ("ffn_gate", _Type.Q4_K, (_FEED_FORWARD, _WIDTH)),
            ("ffn_up", _Type.Q4_K, (_FEED_FORWARD, _WIDTH)),
            ("ffn_down", finer, (_WIDTH, _FEED_FORWARD)),
        ):
            yield f"blk.{layer}.{name}", kind, shape


def _random_blocks(kind: _Type, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    weights, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = np.random.default_rng(0).integers(256, size=(int(np.prod(shape)) // weights, size), dtype=np.uint8)
    scales = blocks[:, _SCALES_AT[kind]]
    scales[:] = np.array([1e-4, 7.5e-4], np.float16).view(np.uint8)[: scales.shape[1]]
    return blocks


def _add_tokenizer(writer: gguf.GGUFWriter) -> None:
    """SmolLM2's, padded to Llama 3's size."""
    fields = gguf.GGUFReader(weights_of("smollm2-135m")).fields
    tokens, types = (fields[f"tokenizer.ggml.{name}"].contents() for name in ("tokens", "token_type"))
    padding = range(len(tokens), _VOCABULARY)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([*tokens, *(f"pad{at}" for at in padding)])
    writer.add_token_types([*types, *(gguf.TokenType.NORMAL for _ in padding)])
    writer.add_token_merges(fields["tokenizer.ggml.merges"].contents())
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)
    writer.add_add_bos_token(True)

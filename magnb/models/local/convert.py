"""Convert a SmolLM2 or SmolLM3 checkpoint to the GGUF file that llama.cpp reads."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format
from gguf.utility import LocalTensor, SafetensorsLocal

from magnb.core.errors import ModelError
from magnb.models.local.quantize import BLOCK, Floats, q4_k

VERSION = 1
"""Part of a converted file's name. Raise it whenever the output changes."""

DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_PRE_TOKENIZERS = {("llama", 49152): "smollm", ("smollm3", 128256): "smaug-bpe"}
"""llama.cpp's name for the tokenizer of each supported `model_type` and `vocab_size`."""
_ROWS_AT_ONCE = 1024  # A multiple of any head's size, and little enough for a 1 GB container.


def check_convertible(config_file: Path, name: str) -> None:
    config = json.loads(config_file.read_bytes())
    if (config.get("model_type"), config.get("vocab_size")) not in _PRE_TOKENIZERS:
        raise ModelError(
            f"{name} has no GGUF file, and magnb converts only SmolLM2 and SmolLM3 models. "
            "Name a GGUF copy of it instead: such repositories usually end in -GGUF."
        )


def convert(folder: Path, target: Path, on_progress: Callable[[float], None]) -> None:
    """Write `target` a tensor at a time, so that the whole model is never in memory."""
    config, tokenizer, settings = (json.loads((folder / n).read_bytes()) for n in DESCRIPTIONS)
    tensors: dict[str, LocalTensor] = {}
    for file in sorted(folder.glob("*.safetensors")):
        tensors |= SafetensorsLocal(file).tensors
    writer = gguf.GGUFWriter(target, config["model_type"])
    _describe_network(writer, config)
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"], config["vocab_size"]])
    _describe_tokenizer(writer, tokenizer, settings)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    formats = {name: _format_for(name, tensor.shape) for name, tensor in tensors.items()}
    for name, tensor in tensors.items():
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, formats[name])
        known_as = names.get_name(name, try_suffixes=[".weight"]) or name
        writer.add_tensor_info(known_as, shape, np.dtype("u1"), int(np.prod(shape)), formats[name])
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        head_size = config["hidden_size"] // config["num_attention_heads"]
        for done, (name, tensor) in enumerate(tensors.items()):
            on_progress(done / len(tensors))
            rotary = name.endswith(("q_proj.weight", "k_proj.weight"))
            writer.write_tensor_data(_encode(tensor, formats[name], head_size if rotary else None))
    finally:
        writer.close()


def _format_for(name: str, shape: tuple[int, ...]) -> Format:
    """Four bits where the layout fits, except for the matrices that rounding harms most."""
    if len(shape) == 1:
        return Format.F32
    delicate = any(part in name for part in ("embed_tokens", "lm_head", "v_proj"))
    narrow = min(shape) < 1024  # The small models have too few weights to spare any precision.
    return Format.Q8_0 if delicate or narrow or shape[1] % BLOCK else Format.Q4_K


def _encode(tensor: LocalTensor, kind: Format, rotary_head_size: int | None) -> np.ndarray:
    raw = tensor.mmap_bytes().reshape(int(np.prod(tensor.shape[:-1])), -1)
    parts = []
    for start in range(0, len(raw), _ROWS_AT_ONCE):
        rows = gguf.dequantize(raw[start : start + _ROWS_AT_ONCE], Format[tensor.dtype])
        if rotary_head_size:
            rows = _interleave_halves(rows, rotary_head_size)
        parts.append(q4_k(rows) if kind == Format.Q4_K else gguf.quantize(rows, kind))
    return np.concatenate(parts)


def _interleave_halves(rows: Floats, head_size: int) -> Floats:
    """The checkpoint rotates row i of a head with row i + half. llama.cpp rotates neighbours."""
    return rows.reshape(-1, 2, head_size // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, tokenizer: dict[str, Any], settings: dict[str, Any]
) -> None:
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(ids, key=ids.get)
    added_types = {
        token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
        for token in added
    }
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types([added_types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    if settings.get("bos_token"):
        writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_add_bos_token(False)  # The chat template writes it.
    writer.add_chat_template(settings.get("chat_template", "chatml"))

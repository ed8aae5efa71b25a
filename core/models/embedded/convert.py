"""Turns the safetensors of a SmolLM-family model into an 8-bit GGUF file, without torch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from core.errors import ResourceError

Json = dict[str, Any]

_QUANTISATION = gguf.GGMLQuantizationType.Q8_0


def check(config: Json, tokenizer: Json) -> None:
    """Refuse, before its weights are downloaded, a model that this conversion would get wrong."""
    splitters = [step.get("type") for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())]
    if config.get("model_type") != "llama" or config.get("rope_scaling") or splitters != ["Digits", "ByteLevel"]:
        raise ResourceError(
            "only SmolLM models can be converted. Name a repository that has a GGUF file, or a GGUF path"
        )


def convert(source: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_vocabulary(writer, source)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = [tensor for path in sorted(source.glob("*.safetensors")) for tensor in _tensors(path)]
    for number, (name, dtype, stored) in enumerate(tensors, 1):
        weights = _as_float32(stored, dtype)
        if count := heads.get(name.split(".")[-2]):
            weights = _interleave_rotary_halves(weights, count)
        gguf_name = names.get_name(name, try_suffixes=(".weight",)) or name
        if weights.ndim == 1:
            writer.add_tensor(gguf_name, weights)
        else:
            writer.add_tensor(gguf_name, gguf.quants.quantize(weights, _QUANTISATION), raw_dtype=_QUANTISATION)
        progress(number, len(tensors))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_vocabulary(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    control = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    numbers = sorted(by_id)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if number in control else gguf.TokenType.NORMAL for number in numbers]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def _tensors(path: Path) -> Iterator[tuple[str, str, NDArray[Any]]]:
    """A safetensors file is the length of its header, that header as JSON, and the raw data."""
    content = np.memmap(path, mode="r")
    data_start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    for name, entry in json.loads(content[8:data_start].tobytes()).items():
        if name != "__metadata__":
            start, end = entry["data_offsets"]
            element = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}[entry["dtype"]]
            yield (
                name,
                entry["dtype"],
                content[data_start + start : data_start + end].view(element).reshape(entry["shape"]),
            )


def _as_float32(stored: NDArray[Any], dtype: str) -> NDArray[np.float32]:
    if dtype == "BF16":  # The upper half of a float32.
        return (np.array(stored, dtype=np.uint32) << 16).view(np.float32)
    return np.array(stored, dtype=np.float32)


def _interleave_rotary_halves(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Hugging Face keeps each head's two rotary halves one after the other; llama.cpp wants them in pairs."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)

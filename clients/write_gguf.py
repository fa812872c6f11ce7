"""Fetches SmolLM2-135M-Instruct from Hugging Face, and writes it as a GGUF file."""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (it teaches NumPy bf16)
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FORMATS = ("F16", "Q8_0", "Q4_0")


def fetch_json(name: str) -> Any:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text(encoding="utf-8"))


def add_dimensions(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    tokenizer = fetch_json("tokenizer.json")
    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(fetch_json("tokenizer_config.json")["chat_template"])


def interleave_halves(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Hugging Face pairs rows that are half a head apart; llama.cpp pairs neighbours."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], form: str, expand: bool) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        weight = stored.astype(np.float32)
        if "q_proj" in name:
            weight = interleave_halves(weight, config["num_attention_heads"])
        elif "k_proj" in name:
            weight = interleave_halves(weight, config["num_key_value_heads"])
        kind = gguf.GGMLQuantizationType[form if weight.ndim == 2 else "F32"]
        if expand and weight.ndim == 2:
            weight = gguf.dequantize(gguf.quantize(weight, kind), kind)
            kind = gguf.GGMLQuantizationType.F16
        new_name = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(new_name, gguf.quantize(weight, kind), raw_dtype=kind)


def write(form: str, path: Path, expand: bool = False) -> None:
    """With `expand`, the weights have the format's values, but are stored as f16."""
    config = fetch_json("config.json")
    partial = path.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    writer.add_file_type(gguf.LlamaFileType["MOSTLY_F16" if expand else f"MOSTLY_{form}"])
    add_dimensions(writer, config)
    add_tokenizer(writer, config)
    add_weights(writer, config, form, expand)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=FORMATS)
    parser.add_argument("path", type=Path)
    options = parser.parse_args()
    write(options.format, options.path)

"""Download a Llama-shaped chat model, and write it in llama.cpp's format.

Usage: python convert.py MODEL_NAME OUTPUT_FILE
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download


def fetched(model, name):
    return Path(hf_hub_download(model, name)).read_bytes()


def describe_network(writer, config):
    heads = config["num_attention_heads"]
    for add, value in (
        (writer.add_context_length, config["max_position_embeddings"]),
        (writer.add_block_count, config["num_hidden_layers"]),
        (writer.add_embedding_length, config["hidden_size"]),
        (writer.add_feed_forward_length, config["intermediate_size"]),
        (writer.add_layer_norm_rms_eps, config["rms_norm_eps"]),
        (writer.add_head_count, heads),
        (writer.add_head_count_kv, config["num_key_value_heads"]),
        (writer.add_rope_dimension_count, config["hidden_size"] // heads),
        (writer.add_rope_freq_base, config["rope_theta"]),
    ):
        add(value)


def describe_tokenizer(writer, folder, tokenizer):
    control = {token["id"] for token in tokenizer["added_tokens"]}
    by_id = dict(sorted((number, token) for token, number in tokenizer["model"]["vocab"].items()))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(list(by_id.values()))
    writer.add_token_types([gguf.TokenType.CONTROL if n in control else gguf.TokenType.NORMAL for n in by_id])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def interleaved(weights, head_size):
    """Rotary pairs are half a head apart in the source, and side by side in llama.cpp."""
    rows = np.arange(len(weights)).reshape(-1, 2, head_size // 2)
    return weights[rows.transpose(0, 2, 1).ravel()]


def convert(model, output):
    folder = Path(hf_hub_download(model, "tokenizer_config.json")).parent
    config = json.loads(fetched(model, "config.json"))
    writer = gguf.GGUFWriter(output, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, folder, json.loads(fetched(model, "tokenizer.json")))
    renamed = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in safetensors.deserialize(fetched(model, "model.safetensors")):
        weights = (
            np.frombuffer(tensor["data"], ml_dtypes.bfloat16).astype(np.float32).reshape(tensor["shape"])
        )
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = interleaved(weights, config["hidden_size"] // config["num_attention_heads"])
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(renamed.get_name(name, (".weight",)), gguf.quantize(weights, kind), raw_dtype=kind)
    for write in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file):
        write()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])

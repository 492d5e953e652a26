"""Downloading and converting, against a hub of the test's own with a checkpoint of a few KB."""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gguf
import numpy as np
import pytest

from magnb import ModelError
from magnb.models.local.quantize import q4_k
from magnb.models.local.weights import choose_gguf

QUERIES = np.arange(64 * 64, dtype="f4").reshape(64, 64) // 64  # Each row holds its own number.
FETCH_DEFAULT = """
import sys, magnb
from magnb.models.local.weights import gguf_file
print(gguf_file(magnb.LocalModel().source, lambda text, done: print(text, file=sys.stderr)))
"""


def checkpoint(**changes):
    config = {
        **{"model_type": "llama", "vocab_size": 49152, "max_position_embeddings": 64},
        **{"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "rope_theta": 1e4},
        **{"num_attention_heads": 8, "num_key_value_heads": 8, "rms_norm_eps": 1e-5},
    }
    tensor = {"dtype": "F32", "shape": [64, 64], "data_offsets": [0, QUERIES.nbytes]}
    header = json.dumps({"model.layers.0.self_attn.q_proj.weight": tensor}).encode()
    texts = {
        "config.json": config | changes,
        "tokenizer.json": {"model": {"vocab": {"a": 0}, "merges": ["a a"]}, "added_tokens": []},
        "tokenizer_config.json": {"bos_token": "a", "eos_token": "a"},
    }
    weights = len(header).to_bytes(8, "little") + header + QUERIES.tobytes()
    return {name: json.dumps(t).encode() for name, t in texts.items()} | {
        "model.safetensors": weights
    }


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        files, name = self.server.files, self.path.rsplit("/", 1)[-1]
        listing = [{"type": "file", "path": n, "size": 1, "oid": "0"} for n in files]
        data = json.dumps(listing).encode() if "/tree/" in self.path else files.get(name, b"{}")
        status = next((n for text, n in self.server.errors.items() if text in self.path), 200)
        data = data if status == 200 else b'{"error": "refused"}'
        self.send_response(status)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha1(data).hexdigest())
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.command == "GET":
            self.server.fetched.append(name)
            self.wfile.write(data)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        env = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        command = [sys.executable, "-m", "magnb.models.local", "maker/model"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        server.prepare = lambda: subprocess.Popen(command, env=env | {"NO_PROXY": "*"}, **pipes)
        fetch_default = [sys.executable, "-c", FETCH_DEFAULT]
        server.fetch_default = lambda: subprocess.run(
            fetch_default, env=env | {"NO_PROXY": "*"}, **pipes
        )
        server.fetched, server.errors = [], {}
        yield server
        server.shutdown()


def test_two_kernels_at_once_convert_once_and_the_next_needs_no_hub(hub):
    hub.files = checkpoint()
    outputs = [process.communicate() for process in [hub.prepare(), hub.prepare()]]
    assert outputs[0][0] == outputs[1][0]
    assert sum("Converting" in said for _, said in outputs) == 1
    assert any("Downloading maker/model (0 MB" in said for _, said in outputs)
    [tensor] = gguf.GGUFReader(outputs[0][0].strip()).tensors
    rows = gguf.dequantize(tensor.data, tensor.tensor_type)[:, 0].round()
    assert (tensor.name, list(rows[:8])) == ("blk.0.attn_q.weight", [0, 4, 1, 5, 2, 6, 3, 7])
    hub.fetched.clear()
    assert hub.prepare().communicate() == (outputs[0][0], "")
    assert hub.fetched == []


def test_a_conversion_that_breaks_off_leaves_no_model_behind(hub, tmp_path):
    hub.files = checkpoint()
    hub.files["model.safetensors"] = hub.files["model.safetensors"][:-100]
    process = hub.prepare()
    assert "Converting" in process.communicate()[1]
    assert process.returncode == 1
    assert not [*tmp_path.rglob("*.gguf"), *tmp_path.rglob("*.partial")]


def test_another_architecture_is_refused_before_its_weights_are_fetched(hub):
    hub.files = checkpoint(model_type="other")
    assert "-GGUF" in hub.prepare().communicate()[1]
    assert "model.safetensors" not in hub.fetched


def test_only_the_chosen_file_of_a_gguf_repository_is_fetched(hub):
    hub.files = {"m-f16.gguf": b"GGUF big", "m-Q4_K_M.gguf": b"GGUF small"}
    assert Path(hub.prepare().communicate()[0].strip()).read_bytes() == b"GGUF small"
    assert "m-f16.gguf" not in hub.fetched


def test_the_default_model_is_the_published_gguf_file(hub):
    hub.files = {"SmolLM3-Q8_0.gguf": b"GGUF big", "SmolLM3-Q4_K_M.gguf": b"GGUF published"}
    hub.errors = {"HuggingFaceTB": 404}
    process = hub.fetch_default()
    assert Path(process.stdout.strip()).read_bytes() == b"GGUF published"
    assert "Downloading ggml-org/SmolLM3-3B-GGUF (0 MB" in process.stderr
    hub.fetched.clear()
    assert (hub.fetch_default().stdout, hub.fetched) == (process.stdout, [])


def test_the_original_weights_are_converted_if_the_hub_refuses_the_published_file(hub):
    added = [
        {"id": 1, "content": "<end>", "special": True},
        {"id": 2, "content": "<think>", "special": False},
    ]
    hub.files = checkpoint(model_type="smollm3", vocab_size=128256) | {
        "tokenizer.json": json.dumps(
            {"model": {"vocab": {"a": 0}, "merges": ["a a"]}, "added_tokens": added}
        ).encode(),
        "tokenizer_config.json": b'{"bos_token": null, "eos_token": "<end>"}',
    }
    hub.errors = {"ggml-org": 403}
    process = hub.fetch_default()
    assert re.search(
        r"refused ggml-org.*403.*Downloading HuggingFaceTB/SmolLM3-3B \(0 MB", process.stderr
    )
    fields = gguf.GGUFReader(process.stdout.strip()).fields
    assert fields["general.architecture"].contents() == "smollm3"
    assert fields["tokenizer.ggml.tokens"].contents() == ["a", "<end>", "<think>"]
    assert fields["tokenizer.ggml.token_type"].contents() == [1, 3, 4]


def test_another_hub_error_does_not_start_the_larger_download(hub):
    hub.files, hub.errors = checkpoint(), {"ggml-org": 400}
    assert "Bad request" in hub.fetch_default().stderr
    assert "model.safetensors" not in hub.fetched


def test_a_variant_is_found_in_any_case_with_all_its_shards():
    shards = ["m-q8_0-00001-of-00002.gguf", "m-q8_0-00002-of-00002.gguf"]
    files = ["mmproj-Q8_0.gguf", "m-Q4_0.gguf", *shards]
    assert choose_gguf(files, "Q8_0") == shards
    with pytest.raises(ModelError, match=r"m-Q4_0\.gguf"):
        choose_gguf(files, "Q2")


def test_four_bit_weights_read_back_closer_than_the_older_format():
    weights = np.random.default_rng(0).standard_t(8, (300, 512)).astype("f4")
    weights[0], weights[1], weights[2] = 0, 1, -np.abs(weights[2])
    ours = gguf.dequantize(q4_k(weights), gguf.GGMLQuantizationType.Q4_K) - weights
    older = gguf.GGMLQuantizationType.Q4_0
    theirs = gguf.dequantize(gguf.quantize(weights, older), older) - weights
    assert np.abs(ours[:2]).max() < 0.01
    assert ours.std() < 0.9 * theirs.std()

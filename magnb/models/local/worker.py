"""The process that holds a model: `python -m magnb.models.local.worker SETTINGS`.

It tells the kernel how it is doing in lines of JSON on its standard output, and ends when its
standard input closes, which also happens if the kernel is killed.
"""

import _thread
import json
import os
import secrets
import signal
import sys
import threading
import time
import urllib.request
from functools import partial
from pathlib import Path
from typing import Any

from magnb.core.errors import ModelError
from magnb.models.local import machine
from magnb.models.local.prompt_cache import load_prompt_cache
from magnb.models.local.weights import Report, get_cache_directory, gguf_file

_SECONDS_TO_TIDY_UP = 3
_MIN_CONTEXT_FOR_EXAMPLES = 4096


def serve(
    name: str, context_tokens: int | None, threads: int | None, report: Report
) -> tuple[Any, Any]:
    """Start llama.cpp's server. Return it, and what a client needs to know."""
    import xllamacpp as llama

    file = gguf_file(name, report)
    report(f"Loading {Path(name).name}", None)
    with file.open("rb") as weights:
        is_smollm3 = b"smollm3" in weights.read(128)  # The architecture is the header's first key.
    token_bytes = machine.SMOLLM3_TOKEN_BYTES if is_smollm3 else None
    room = machine.room_for(file.stat().st_size, machine.memory_limit(), token_bytes)
    threads = threads or machine.threads()
    key = secrets.token_urlsafe(32)
    params = llama.CommonParams()
    params.model.path, params.model_alias = str(file), {"local"}
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.endpoint_slots = params.warmup = params.fit_params = False
    params.endpoint_metrics = True
    params.verbosity, params.n_threads_http = 1, 4
    params.n_ctx = context_tokens or room.context_tokens
    params.cache_ram_mib = room.cache_mib
    if is_smollm3:
        params.chat_template = Path(__file__).with_name("smollm3.jinja").read_text("utf-8")
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    if all(device["name"] in ("CPU", "BLAS") for device in llama.get_device_info()):
        # The weights are rearranged for the processor, so a mapped file would be a second copy.
        params.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
        # On a processor, flash attention reads a little faster but writes much more slowly.
        params.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # A batch cannot be interrupted, and larger ones are hardly faster.
        params.n_batch = params.n_ubatch = 8 * threads
    caches_prompt = name == machine.DEFAULT_MODEL and params.n_ctx >= _MIN_CONTEXT_FOR_EXAMPLES
    if caches_prompt:
        params.slot_save_path = f"{get_cache_directory(name)}{os.sep}"
    server = llama.Server(params)
    address = server.listening_address
    call_server = partial(_call_server, address, key)
    properties = call_server("/props")
    if caches_prompt:
        inputs = [llama.__version__, params.chat_template, params.flash_attn_type, file.resolve()]
        load_prompt_cache(call_server, get_cache_directory(name), repr(inputs), report)
    return server, {
        "base_url": f"{address}/v1",
        "api_key": key,
        "context_tokens": properties["default_generation_settings"]["n_ctx"],
        # In its own format, SmolLM3 calls a tool even where the request needs none.
        "knows_tools": not is_smollm3 and "tools" in properties["chat_template"],
    }


def _call_server(address: str, key: str, path: str, body: dict[str, Any] | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    request = urllib.request.Request(address + path, data, headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def _end_with_the_kernel() -> None:
    os.read(0, 1)
    _thread.interrupt_main()  # Lets a download or conversion remove its partial file.
    time.sleep(_SECONDS_TO_TIDY_UP)
    os._exit(0)


def main(name: str, context_tokens: int | None, threads: int | None) -> None:
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever the libraries print goes to the log.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_end_with_the_kernel, daemon=True).start()

    def tell(**news: Any) -> None:
        print(json.dumps(news), file=reports, flush=True)

    try:
        _server, ready = serve(
            name, context_tokens, threads, lambda text, done: tell(status=text, fraction=done)
        )
        tell(ready=ready)
        while True:
            time.sleep(0.2)
    except ModelError as error:
        tell(error=str(error))
    except Exception as error:
        tell(problem=f"{type(error).__name__}: {error}")
    finally:
        os._exit(0)  # llama.cpp's threads have nothing to save, and are slow to join.


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))

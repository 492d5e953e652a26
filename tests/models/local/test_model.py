import asyncio
import pickle
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress

import psutil
import pytest

import magnb
from magnb import AssistantAgent, LocalModel, ModelError, UserMessage
from magnb.models.local import machine
from tests.models.local.support import prepared

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def say(text):
    return [UserMessage(content=text, source="user")]


def workers():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "magnb.models.local.worker" in child.cmdline():
                found.append(child)
    return found


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module")
def tiny():
    made = LocalModel(prepared("135M"), context_tokens=1024, threads=1)
    yield made
    made.unload()


@pytest.fixture
async def model(tiny):
    async with LocalModel(tiny.source, context_tokens=1024, threads=1, max_tokens=64) as made:
        yield made


def test_constructing_loads_nothing_heavy():
    heavy = "{'xllamacpp', 'gguf', 'numpy', 'huggingface_hub', 'openai'}"
    done = python(f"import sys, magnb; magnb.LocalModel(); print({heavy} & set(sys.modules))")
    assert done.stdout == "set()\n"


async def test_the_default_model_is_refused_in_one_line_where_it_does_not_fit(monkeypatch):
    monkeypatch.setattr(machine, "memory_limit", lambda: 2 * 10**9)
    others, model = set(workers()), LocalModel(threads=3)
    assert model.model == "SmolLM3-3B"
    with pytest.raises(ModelError, match=r"^[^\n]*2\.0 GB.*--replay.*OPENAI_BASE_URL.*SmolLM2.*$"):
        await model.create(say("Hello."))
    assert set(workers()) <= others


async def test_a_replay_needs_no_memory_for_the_model(monkeypatch, tmp_path):
    with magnb.recording(tmp_path / "calls.json"):
        await magnb.ReplayChatCompletionClient(["Hi."]).create(say("Hello."))
    monkeypatch.setattr(machine, "memory_limit", lambda: 2 * 10**9)
    with magnb.replaying(tmp_path / "calls.json"):
        assert (await LocalModel().create(say("Hello."))).content == "Hi."


@pytest.mark.parametrize(
    ("name", "guided"), [("a/Chat-3B-GGUF", True), ("a/Chat2.5-7b-GGUF:Q8_0", False), ("a/b", True)]
)
def test_only_small_models_are_guided(name, guided):
    assert LocalModel(name).model_info["guided_ledger"] == guided


def test_a_mistaken_name_is_refused_at_once(tmp_path):
    (notes := tmp_path / "notes.gguf").write_text("Not a model.")
    with pytest.raises(ValueError, match="not a GGUF file"):
        LocalModel(notes)
    with pytest.raises(FileNotFoundError):
        LocalModel("models/absent.gguf")
    with pytest.raises(ValueError, match="neither"):
        LocalModel("llama3")
    with pytest.raises(ValueError, match="context_tokens"):
        LocalModel(context_tokens=0)


async def test_a_missing_extra_names_the_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(ModelError, match=r"pip install.*\[local\]"):
        await LocalModel("a/b").create(say("Hello."))


async def test_a_damaged_file_is_an_error_and_not_a_crash(tmp_path):
    (file := tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0\x09")
    with pytest.raises(ModelError, match=r"cut\.gguf could not be loaded"):
        await LocalModel(file).create(say("Hello."))


@pytest.mark.model
async def test_the_converted_model_talks_sense_and_reuses_its_prefix(model):
    question = say("What is the capital of France?")
    pieces = [piece async for piece in model.create_stream(question)]
    assert "Paris" in pieces[-1].content == "".join(pieces[:-1])
    assert (await model.create(question)).cached_tokens > 0


@pytest.mark.model
async def test_the_server_holds_a_call_to_a_schema_with_definitions(model):
    colour = {"enum": ["red", "teal"]}
    parameters = {"properties": {"c": {"$ref": "#/$defs/C"}}, "required": ["c"]}
    paint = {"name": "paint", "parameters": parameters | {"$defs": {"C": colour}}}
    reply = await model.create(say("Paint it."), tools=[paint], tool_choice="required")
    assert reply.content[0].arguments in ('{"c": "red"}', '{"c": "teal"}')


@pytest.mark.model
async def test_models_share_one_server_on_loopback_whose_key_stays_secret(tiny, model):
    result = await AssistantAgent("solo", model).run(task="Hello.")
    endpoint = await model.load()
    assert await pickle.loads(pickle.dumps(model)).load() is await tiny.load() is endpoint
    assert endpoint.base_url.startswith("http://127.0.0.1:")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        DIRECT.open(f"{endpoint.base_url}/chat/completions", b"{}")
    shown = [endpoint, model, pickle.dumps(model), result.events, [w.cmdline() for w in workers()]]
    assert endpoint.api_key not in repr(shown)


@pytest.mark.model
async def test_a_cancelled_call_stops_the_generation(model):
    endpoint = await model.load()
    key = {"Authorization": f"Bearer {endpoint.api_key}"}
    metrics = urllib.request.Request(endpoint.base_url.replace("/v1", "/metrics"), headers=key)

    def decodes():
        with DIRECT.open(metrics) as reply:
            return int(reply.read().split(b"\nllamacpp:n_decode_total ")[1].split()[0])

    before = decodes()
    endless = {"max_tokens": 900, "extra_body": {"ignore_eos": True}}
    stream = model.create_stream(say("Count."), extra_create_args=endless)
    await anext(stream)
    await stream.aclose()
    await model.create(say("Hello."))  # There is one slot, so this waits for the first to end.
    assert decodes() - before < 300


@pytest.mark.model
async def test_a_conversation_that_is_too_long_says_what_to_do(model):
    with pytest.raises(ModelError, match=r"1024 tokens.*context_tokens"):
        await model.create(say("word " * 2000))


@pytest.mark.model
async def test_loading_is_reported_can_be_interrupted_and_survives_a_kill():
    model = LocalModel(prepared("135M"), context_tokens=256, threads=1, max_tokens=1)
    others = set(workers())
    loading = asyncio.create_task(model.load())
    await until(lambda: set(workers()) - others)
    loading.cancel()
    await until(lambda: not set(workers()) - others)

    events = []
    with magnb.watching(events.append):
        await AssistantAgent("solo", model).run(task="Hello.")
    statuses = [event.text for event in events if event.type == "Status"]
    assert statuses == ["Loading SmolLM2-135M-Instruct", ""]

    [worker] = set(workers()) - others
    worker.kill()
    await until(lambda: not psutil.pid_exists(worker.pid))
    assert (await model.create(say("Hello."))).usage.completion_tokens == 1
    await model.close()
    model.unload()


@pytest.mark.model
@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"])
async def test_the_server_ends_silently_with_its_kernel(ending):
    done = python(
        "import asyncio, os, magnb, psutil\n"
        f"asyncio.run(magnb.LocalModel({prepared('135M')!r}, context_tokens=256).load())\n"
        f"print(psutil.Process().children()[0].pid, flush=True); {ending}"
    )
    assert (done.returncode, done.stderr) == (0, "")
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int(done.stdout))
        await until(lambda: worker.status() == psutil.STATUS_ZOMBIE)

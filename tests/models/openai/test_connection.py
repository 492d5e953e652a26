import asyncio
import gc
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from magnb import (
    AssistantAgent,
    AzureOpenAIChatCompletionClient,
    CancellationToken,
    ModelError,
    OpenAIChatCompletionClient,
    UserMessage,
)
from tests.support.provider import Events, delta


@pytest.mark.parametrize(
    ("arguments", "api"),
    [
        ({}, "responses"),
        ({"base_url": "https://eu.api.openai.com/v1/"}, "responses"),
        ({"api": "chat"}, "chat"),
        ({"seed": 1}, "chat"),
        ({"base_url": "https://api.openai.com.example/v1"}, "chat"),
        ({"base_url": "http://localhost:11434/v1"}, "chat"),
        ({"base_url": "http://localhost:11434/v1", "api": "responses"}, "responses"),
    ],
)
def test_the_protocol_follows_the_server(arguments, api):
    assert OpenAIChatCompletionClient("any-name", **arguments).api == api


async def test_openai_without_a_key_fails_before_anything_is_sent(hello):
    sent = []
    offline = httpx2.AsyncClient(transport=httpx2.MockTransport(sent.append))
    with pytest.raises(ModelError, match="Set OPENAI_API_KEY"):
        await OpenAIChatCompletionClient("any-name", http_client=offline).create(hello)
    assert sent == []


async def test_the_environments_credentials_go_only_to_the_environments_server(
    server, hello, monkeypatch
):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient\n" if name == "API_KEY" else "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Token: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script = ["Hi."] * 3
    await OpenAIChatCompletionClient("m", base_url=server.url).create(hello)
    await OpenAIChatCompletionClient("m", base_url=server.url, api_key="given").create(hello)
    monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
    await OpenAIChatCompletionClient("m").create(hello)
    unkeyed, keyed, ambient = server.headers
    assert "ambient" not in f"{unkeyed}{keyed}"
    assert (keyed["Authorization"], ambient["Authorization"]) == ("Bearer given", "Bearer ambient")


async def test_a_corrected_key_is_taken_up_but_not_another_servers(server, hello, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script, model = ["Hi."] * 3, OpenAIChatCompletionClient("m")
    for key, url in [("wrong", server.url), ("right", server.url), ("other", server.url + "2")]:
        monkeypatch.setenv("OPENAI_API_KEY", key)
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        await model.create(hello)
    assert [sent["Authorization"][7:] for sent in server.headers] == ["wrong", "right", "right"]


@pytest.mark.parametrize("ending", ["/", " ", "/chat/completions"])
async def test_an_address_may_be_pasted_untidily(server, connect, hello, ending):
    server.script = ["Hi."]
    await connect(base_url=server.url + ending).create(hello)
    assert server.paths == ["/v1/chat/completions"]


async def test_a_proxy_is_not_used_for_this_machine(server, connect, hello, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.script = ["Hi."]
    await connect().create(hello)
    assert server.paths == ["/v1/chat/completions"]  # A proxy is sent the whole address.


@pytest.mark.parametrize(
    ("credential", "header", "value"),
    [
        ({}, "api-key", "from-environment"),
        ({"api_key": "given"}, "api-key", "given"),
        ({"azure_ad_token_provider": lambda: "token"}, "Authorization", "Bearer token"),
    ],
)
async def test_azure_addresses_a_deployment(server, hello, monkeypatch, credential, header, value):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "from-environment")
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    server.script = ["Hi."]
    model = AzureOpenAIChatCompletionClient(
        "gpt-4o",
        azure_endpoint=server.url.removesuffix("v1"),
        azure_deployment="course",
        api_version="2024-10-21",
        **credential,
    )
    assert (await model.create(hello)).content == "Hi."
    assert server.paths == ["/openai/deployments/course/chat/completions?api-version=2024-10-21"]
    assert server.headers[0][header] == value
    assert "ambient" not in str(server.headers[0])


async def test_azure_says_what_is_missing(server, hello):
    with pytest.raises(ValueError, match="azure_endpoint"):
        AzureOpenAIChatCompletionClient("m")
    with pytest.raises(ValueError, match="api_version"):
        AzureOpenAIChatCompletionClient("m", azure_endpoint=server.url)
    model = AzureOpenAIChatCompletionClient("m", azure_endpoint=server.url, api_version="1")
    with pytest.raises(ModelError, match="AZURE_OPENAI_API_KEY"):
        await model.create(hello)


@pytest.mark.parametrize("sent", [[], [delta(content="So far")]])
async def test_cancelling_closes_the_connection(server, model, sent):
    server.script = [Events(sent, then_hang=True)]
    token, agent = CancellationToken(), AssistantAgent("a", model, model_client_stream=bool(sent))
    run = asyncio.create_task(agent.run(task="Hello.", cancellation_token=token))
    assert await asyncio.to_thread(server.hanging.wait, 60)
    token.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert await asyncio.to_thread(server.client_left.wait, 60)
    assert len(server.requests) == 1


async def test_calls_share_a_connection_until_it_is_closed(server, model, hello):
    server.script = ["Hi."] * 3
    async with model:
        await model.create(hello)
        await model.create(hello)
    await model.create(hello)
    assert server.ports[0] == server.ports[1] != server.ports[2]


def test_one_client_serves_many_event_loops(server, model, hello):
    server.script = lambda body: "Hi."

    def in_a_new_loop(_):
        return asyncio.run(model.create(hello)).content

    replies = [in_a_new_loop(1), AssistantAgent("a", model).run_sync("Hello.").messages[-1].content]
    with ThreadPoolExecutor(3) as threads:
        replies += threads.map(in_a_new_loop, range(6))
    assert replies == ["Hi."] * 8


async def test_a_used_client_can_be_pickled(server, connect, hello):
    server.script = ["One.", "Two."]
    model = connect(api_key="given", temperature=0.5)
    await model.create(hello)
    await pickle.loads(pickle.dumps(model)).create(hello)
    assert server.requests[0] == server.requests[1]
    assert server.headers[1]["Authorization"] == "Bearer given"


async def test_the_client_neither_keeps_nor_confuses_old_messages(server, model):
    server.script = lambda body: body["messages"][0]["content"]
    for number in range(20):
        message = UserMessage(content=str(number), source="user")
        assert (await model.create([message])).content == str(number)
        alive = weakref.ref(message)
        del message
    gc.collect()
    assert alive() is None


def test_the_sdk_is_not_imported_until_a_call():
    code = "import magnb, sys; magnb.default_model('m'); print('openai' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"

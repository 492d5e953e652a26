"""The client against a real server: llama.cpp's, with a model small enough for a test."""

from typing import Literal

import pytest
from pydantic import BaseModel

from magnb import ModelError, OpenAIChatCompletionClient, UserMessage
from magnb.models.local import process

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def settings():
    settings = process.Settings("HuggingFaceTB/SmolLM2-135M-Instruct", 512, None)
    yield settings
    process.stop(settings)


@pytest.fixture
async def connect(settings):
    endpoint = await process.process_for(settings).ready(lambda status: None)

    def connect(api_key=endpoint.api_key, **arguments):
        return OpenAIChatCompletionClient(
            "tiny", base_url=endpoint.base_url, api_key=api_key, temperature=0, **arguments
        )

    return connect


async def test_whole_and_streamed_replies_report_usage_and_the_cache(connect, hello):
    model = connect(max_tokens=8)
    whole = await model.create(hello)
    *pieces, streamed = [item async for item in model.create_stream(hello)]
    assert "".join(pieces) == streamed.content != ""
    assert streamed.usage.prompt_tokens == whole.usage.prompt_tokens
    assert streamed.cached_tokens > 0


async def test_a_schema_is_enforced(connect, hello):
    class Mood(BaseModel):
        mood: Literal["glad", "sad"]

    reply = await connect(max_tokens=60).create(hello, json_output=Mood)
    assert Mood.model_validate_json(reply.content).mood in ("glad", "sad")


async def test_its_refusals_are_understood(connect, hello, picture):
    with pytest.raises(ModelError, match="refused the API key"):
        await connect(api_key="wrong").create(hello)
    with pytest.raises(ModelError, match="too long"):
        await connect().create([UserMessage(content="word " * 2000, source="user")])
    blind = await connect(max_tokens=2, max_retries=0).create([picture])
    assert blind.usage.completion_tokens > 0

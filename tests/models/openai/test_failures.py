import socket
import traceback

import pytest

from magnb import AssistantAgent, ModelError, RoundRobinGroupChat
from tests.support.provider import Body, Events
from tests.support.server import Failure

KEY = "a-key-that-must-stay-secret"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (Failure(401, "bad key"), ["refused the API key", "api_key="]),
        (Body([{"error": {"message": "API key not valid."}}], 400), ["refused the API key"]),
        (Failure(404, "not found"), ["no model 'any-name'", "Check the name"]),
        (Failure(429, "slow\ndown"), ["rate", "Wait", "slow down"]),
        (Body({"error": {"message": "No.", "code": "insufficient_quota"}}, 429), ["out of credit"]),
        (Failure(400, "maximum context length is 8192"), ["too long", "model_context", "8192"]),
        (Failure(400, "gemma does not support tools"), ["constrained_tools"]),
        (Failure(400, "temperature is not supported"), ["temperature is not supported"]),
        (Body({"detail": [{"msg": "field required"}]}, 422), ["field required"]),
        (Body({"error": "out of memory"}, 500), ["out of memory", "Run again"]),
        (Body({"error": {"message": "busy", "code": 429}}), ["rate"]),
        (Body("<html>A web page</html>"), ["did not answer as a model server", "/v1"]),
        (Body({"choices": []}), ["did not answer as a model server"]),
        (Events([], then_hang=True), ["in time", "timeout="]),
    ],
)
async def test_a_failure_is_one_line_with_a_cure_and_the_team_resumes(server, connect, line, words):
    server.script = [line, "Better."]
    model = connect(api_key=KEY, timeout=0.2 if isinstance(line, Events) else 60)
    team = RoundRobinGroupChat([AssistantAgent("a", model)], max_turns=1)
    with pytest.raises(ModelError) as caught:
        await team.run(task="Hello.")
    assert "\n" not in str(caught.value)
    assert [word for word in words if word not in str(caught.value)] == []
    team.participants[0].model_client = connect()
    assert (await team.run()).messages[-1].content == "Better."


async def test_a_refused_connection_names_the_server(connect, hello):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(ModelError, match=f"Cannot reach {url}. Start the server"):
            await connect(base_url=url).create(hello)


async def test_a_passing_failure_is_retried_by_the_sdk(server, connect, hello):
    server.script = [Failure(503), "Hi."]
    assert (await connect(max_retries=1).create(hello)).content == "Hi."


@pytest.mark.parametrize("place", ["api_key", "header", "address"])
async def test_a_key_that_the_server_quotes_reaches_no_output(server, connect, tmp_path, place):
    server.script = [Failure(401, f"Wrong key: {KEY}. Not sk-proj-abc***xyz123 either.")]
    model = connect(
        **{
            "api_key": {"api_key": KEY},
            "header": {"default_headers": {"Authorization": f"Bearer {KEY}"}},
            "address": {"base_url": server.url.replace("//", f"//me:{KEY}@")},
        }[place]
    )
    agent = AssistantAgent("a", model)
    with pytest.raises(ModelError) as caught:
        await agent.run(task="Hello.")
    agent.last_result.save(tmp_path / "run.json")
    outputs = [*traceback.format_exception(caught.value), (tmp_path / "run.json").read_text()]
    outputs += [repr(model), repr(vars(model)), model.base_url]
    assert KEY not in "".join(outputs)
    assert "xyz123" not in "".join(outputs)


def test_a_key_with_a_line_break_is_refused_without_being_shown(connect):
    with pytest.raises(ValueError, match="Copy it again") as caught:
        connect(api_key=f"{KEY}\n{KEY}")
    assert KEY not in str(caught.value)

import json
import pickle

import PIL.Image
import pytest

import magnb
from magnb import Image, MultiModalMessage, RoundRobinGroupChat, load_run
from magnb.core.llm import text_of
from tests.support.casts import TEAMS, DiceModel, says, sent


@pytest.mark.parametrize("build", TEAMS)
async def test_a_run_file_gives_back_the_whole_run(build, tmp_path):
    result = await build(magnb, DiceModel, max_turns=5).run(task="Go")
    result.save(tmp_path / "run.json")
    loaded = load_run(tmp_path / "run.json")
    assert (loaded.messages, loaded.stop_reason) == (result.messages, result.stop_reason)
    assert [e.model_dump(mode="json") for e in loaded.events] == [
        e.model_dump(mode="json") for e in result.events
    ]


async def test_a_run_file_holds_each_text_and_picture_once(tmp_path):
    picture = Image(PIL.Image.new("RGB", (9, 9)))
    team = RoundRobinGroupChat([says(name, f"Words of {name}.") for name in "abc"], max_turns=3)
    result = await team.run(task=MultiModalMessage(source="user", content=["Look", picture]))
    result.save(tmp_path / "run.json")
    text = (tmp_path / "run.json").read_text()
    assert (text.count("Words of a."), text.count(picture.data)) == (1, 1)


async def test_every_request_can_be_rebuilt_exactly():
    window = magnb.BufferedChatCompletionContext(3)
    agents = [says("a", *"abcd"), says("b", *"efgh", model_context=window)]
    result = await RoundRobinGroupChat(agents, max_turns=8).run(task="Go")
    for agent in agents:
        calls = result.usage.by_agent[agent.name].calls
        rebuilt = [[text_of(message) for message in result.request(call)] for call in calls]
        assert rebuilt == [sent(agent, index) for index in range(4)]


async def test_a_selectors_ever_longer_prompt_is_kept_once_and_rebuilt_exactly(tmp_path):
    agents = [says(name, *(f"{name}{n} " * 600 for n in range(10))) for name in "abc"]
    chooser = magnb.ReplayChatCompletionClient(["a", "b", "c"] * 10)
    result = await magnb.SelectorGroupChat(agents, chooser, max_turns=30).run(task="Go")
    result.save(tmp_path / "run.json")
    loaded = load_run(tmp_path / "run.json")
    rebuilt = [loaded.request(call) for call in loaded.usage.by_purpose["selection"].calls]
    assert rebuilt == [request.messages for request in chooser.requests]
    assert (tmp_path / "run.json").read_text().count("a3 " * 600) == 2
    assert "characters are as in call" in loaded.to_html()


async def test_a_fork_can_change_a_message_and_the_next_speaker():
    a, b, c = says("a", "cats", "again"), says("b", "one"), says("c", "two", "three")
    result = await RoundRobinGroupChat([a, b, c], max_turns=3).run(task="Go")
    rest = await result.fork(1, message="dogs", next_speaker="c").run()
    assert rest.speakers == ["c", "a"]
    assert sent(c)[1:] == ["Go", "dogs"]
    assert sent(a)[1:] == ["Go", "dogs", "three"]
    assert result.messages[1].content == "cats"


async def test_forking_mistakes_are_named(tmp_path):
    result = await RoundRobinGroupChat([says("a", "hi")], max_turns=1).run(task="Go")
    with pytest.raises(ValueError, match="turns 0 to 1"):
        result.fork(2)
    with pytest.raises(ValueError, match="Only a Magentic-One"):
        result.fork(1, plan="x")
    with pytest.raises(ValueError, match="team=team"):
        pickle.loads(pickle.dumps(result)).fork(1)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"version": 2}, "version 2"),
        ({"table": [[None, 5]]}, "damaged"),
        ({"table": ["x", [None, -1]]}, "damaged"),
        ({"table": []}, "damaged"),
        ({"table": ["x", *([None, n, n] for n in range(60))]}, "more than 50,000,000 values"),
        ({"table": ["x", *([None, n] for n in range(200))]}, "nested more than 100"),
    ],
)
def test_a_bad_run_file_is_refused_with_its_cause(tmp_path, fields, complaint):
    (tmp_path / "run.json").write_text(json.dumps({"format": "magnb-run", "version": 1} | fields))
    with pytest.raises(ValueError, match=complaint):
        load_run(tmp_path / "run.json")

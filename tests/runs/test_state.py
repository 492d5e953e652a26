import copy
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import PIL.Image
import pytest

import magnb
from magnb import Image, MultiModalMessage, RoundRobinGroupChat, read_state
from tests.support.casts import DiceModel, magentic_one, round_robin, selector, transcript

MANAGER = "RoundRobinGroupChatManager"


@pytest.fixture
async def team():
    team = round_robin(magnb, DiceModel, max_turns=4)
    picture = Image(PIL.Image.new("RGB", (2, 2)))
    await team.run(task=MultiModalMessage(source="user", content=["Caf\xe9 \U0001f600", picture]))
    return team


async def test_state_is_plain_json_and_loading_twice_equals_loading_once(team):
    state = await team.save_state()
    heir = round_robin(magnb, DiceModel)
    for _ in range(2):
        await heir.load_state(json.loads(json.dumps(state)))
    assert await heir.save_state() == state


async def test_states_are_read_by_their_type(team):
    members = read_state(await team.save_state()).agent_states
    assert isinstance(read_state(members[MANAGER]), magnb.RoundRobinManagerState)
    assert isinstance(read_state(members["ann"]), magnb.ChatAgentContainerState)
    with pytest.raises(ValueError, match="Did you mean 'TeamState'"):
        read_state({"type": "teamstate"})


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda s: s["agent_states"].pop("cat"), "nothing for the member cat"),
        (lambda s: s["agent_states"].update(dog={}), "team lacks: dog"),
        (lambda s: s.update(version="2.0.0"), "version 2.0.0"),
        (lambda s: s.update(type="AssistantAgentState"), "this is a AssistantAgentState"),
        (lambda s: s["agent_states"]["cat"]["agent_state"].update(version="3"), "cat: .*version 3"),
        (lambda s: s["agent_states"]["cat"]["agent_state"].pop("llm_context"), "no 'llm_context'"),
        (
            lambda s: s["agent_states"]["cat"]["agent_state"].update(llm_context={}),
            "cat: .*messages",
        ),
        (lambda s: s["agent_states"][MANAGER].update(next_speaker_index=-1), "next_speaker_index"),
        (lambda s: s["agent_states"][MANAGER].update(pending_speakers=["dog"]), "'dog'"),
        (lambda s: s["agent_states"][MANAGER]["message_thread"].append(7), "Expected a message"),
        (
            lambda s: s["agent_states"][MANAGER]["message_thread"][0].update(type="os.system"),
            "type",
        ),
    ],
)
async def test_bad_state_is_refused_with_its_cause_and_the_team_is_unchanged(
    team, damage, complaint
):
    state = copy.deepcopy(dict(await team.save_state()))
    damage(state)
    other = round_robin(magnb, DiceModel, max_turns=2)
    await other.run(task="Something else")
    before = await other.save_state()
    with pytest.raises(ValueError, match=complaint):
        await other.load_state(state)
    assert await other.save_state() == before


async def test_the_state_of_another_kind_of_team_is_refused(team):
    with pytest.raises(ValueError, match="another kind of team"):
        await selector(magnb, DiceModel).load_state(await team.save_state())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_file_saved_again_by_an_editor_loads_the_same(team, tmp_path, encoding):
    state, path = await team.save_state(), tmp_path / "team.json"
    path.write_text(json.dumps(state, indent=2, ensure_ascii=False), encoding, newline="\r\n")
    heir = round_robin(magnb, DiceModel)
    heir.load(path)
    assert await heir.save_state() == state


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"type": "TeamState", "agent_st', "truncated"),
        ("", "truncated"),
        ("[]", "JSON object"),
        ('{"a":' * 200 + "1" + "}" * 200, "nested more than 100"),
        ("[" * 1_000_000, "nested more than 100"),
    ],
    ids=["cut", "empty", "list", "deep", "very deep"],
)
@pytest.mark.parametrize("load", [magnb.load_run, round_robin(magnb, DiceModel).load])
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, load, content, complaint):
    (tmp_path / "file.json").write_text(content)
    with pytest.raises(ValueError, match=complaint):
        load(tmp_path / "file.json")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(ValueError, match="limit of 256 MB"):
        magnb.load_run(tmp_path / "huge.json")


async def test_each_loader_points_to_the_other(team, tmp_path):
    team.save(tmp_path / "team.json")
    team.last_result.save(tmp_path / "run.json")
    with pytest.raises(ValueError, match=r"team\.load"):
        magnb.load_run(tmp_path / "team.json")
    with pytest.raises(ValueError, match="load_run"):
        team.load(tmp_path / "run.json")


async def test_a_full_disk_leaves_the_old_file_whole(team, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    (tmp_path / "team.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        team.save(tmp_path / "team.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


async def test_a_fresh_team_keeps_the_autosave_that_it_finds(tmp_path):
    path = tmp_path / "team.json"
    await round_robin(magnb, DiceModel, max_turns=3, autosave=path).run(task="Precious")
    precious = path.read_text()
    result = await round_robin(magnb, DiceModel, max_turns=2, autosave=path).run(task="Run All")
    assert (tmp_path / "team.previous.json").read_text() == precious
    latest = path.read_text()
    await result.fork(1).run()
    assert path.read_text() == latest


DOOMED = """
import itertools, os, signal, sys
from functools import partial
import magnb
from tests.support import casts

calls = itertools.count()
async def die():
    if next(calls) == 7:
        os.kill(os.getpid(), signal.SIGKILL)

build = getattr(casts, sys.argv[1])
model = partial(casts.DiceModel, before_call=die)
build(magnb, model, max_turns=9, autosave=sys.argv[2]).run_sync("Go")
"""


@pytest.mark.parametrize("build", [round_robin, magentic_one])
async def test_a_run_killed_with_sigkill_resumes_from_its_autosave(build, tmp_path):
    command = [sys.executable, "-c", DOOMED, build.__name__, tmp_path / "team.json"]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
    heir = build(magnb, DiceModel, max_turns=9)
    heir.load(tmp_path / "team.json")
    rest = await heir.run()
    whole = await build(magnb, DiceModel, max_turns=9).run(task="Go")
    assert 0 < rest.turns < 9
    assert transcript(rest.messages) == transcript(whole.messages)[-len(rest.messages) :]


async def test_a_custom_message_type_is_saved_and_loaded():
    class Vote(magnb.BaseChatMessage):
        content: bool

    team, heir = (
        RoundRobinGroupChat([magnb.AssistantAgent("a", DiceModel("a"))], max_turns=1) for _ in "12"
    )
    await team.run(task=Vote(source="user", content=True))
    await heir.load_state(await team.save_state())
    assert isinstance(heir.state.message_thread[0], Vote)

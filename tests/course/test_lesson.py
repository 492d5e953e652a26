import nbformat
import pytest

from magnb import AssistantAgent, Lesson, NotRecordedError, ReplayChatCompletionClient
from magnb.teaching import refresh


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MAGNB_LESSONS", raising=False)


async def answer(model, task="Hi"):
    return (await AssistantAgent("agent", model).run(task=task)).answer


async def test_one_argument_puts_a_live_model_in_place_of_recordings_and_scripts():
    live = ReplayChatCompletionClient([])
    lesson = Lesson("demo", live=live)
    assert lesson.model is lesson.script("scripted") is live
    assert await answer(Lesson("demo").script("scripted")) == "scripted"


async def test_the_environment_makes_even_a_live_lesson_record_or_replay(monkeypatch):
    live = ReplayChatCompletionClient(["Hello"])
    for mode in ("record", "replay"):
        monkeypatch.setenv("MAGNB_LESSONS", mode)
        assert await answer(Lesson("demo", live=live).model) == "Hello"
    with pytest.raises(NotRecordedError, match="set live=True in the first cell"):
        await answer(Lesson("demo").model, "Bye")


def test_a_variant_of_the_model_leaves_the_model_as_it_was():
    lesson = Lesson("demo", live=ReplayChatCompletionClient([], {"guided_ledger": True}))
    assert not lesson.model_with(guided_ledger=False).model_info["guided_ledger"]
    assert lesson.model.model_info["guided_ledger"]


def test_a_check_fails_a_replayed_lesson_and_only_reports_on_a_live_one(capsys):
    with pytest.raises(AssertionError), Lesson("demo").check():
        raise AssertionError("It was bo.")
    with Lesson("demo", live=True).check():
        raise AssertionError("It was bo.")
    assert capsys.readouterr().out == "≠ The live model took another course. It was bo.\n"


def test_recording_afresh_replaces_the_recording_only_if_the_lesson_runs(
    tmp_path, server, monkeypatch
):
    source = (
        "import magnb\n"
        "agent = magnb.AssistantAgent('a', magnb.Lesson('demo').model)\n"
        "result = await agent.run(task='Hi')\n"
        "assert result.answer != 'wrong'\n"
        "print(result.answer, result.usage.calls[0].origin)"
    )
    notebook, recording = tmp_path / "demo.ipynb", tmp_path / "recordings" / "demo.json"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), notebook)
    monkeypatch.setenv("MAGNB_MODEL", "served")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script = ["first", "second", "wrong"]

    for reply in ("first", "second"):
        assert refresh.main(["--record", str(tmp_path)]) == 0
        assert nbformat.read(notebook, 4).cells[0].outputs[0].text == f"{reply} recorded\n"
    before = notebook.read_bytes(), recording.read_bytes()
    assert refresh.main(["--record", str(notebook)]) == 1
    assert (notebook.read_bytes(), recording.read_bytes()) == before
    assert list(recording.parent.iterdir()) == [recording]

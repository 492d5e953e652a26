import asyncio
import base64

import pandas
import PIL.Image
import pytest

import magnb
from magnb import ReplayChatCompletionClient as Script
from magnb.display import render
from tests.display import runs
from tests.display.runs import agent, page, section, words


def drawing(element):
    return base64.b64decode(element.img["src"].partition(",")[2]).decode()


@pytest.mark.parametrize("team", runs.TEAMS)
async def test_two_scripted_runs_give_the_same_html_even_through_a_file(team, tmp_path):
    first, second = [await team().run(task="Go.") for _ in range(2)]
    second.save(tmp_path / "run.json")
    assert render(first) == render(second) == render(magnb.load_run(tmp_path / "run.json"))
    assert render(team()) == render(team())


async def test_a_magentic_one_result_tells_of_its_stalls_and_replan():
    soup = page(await runs.magentic_one().run(task="What do they cost?"))
    assert "Magentic-One team ✓ Complete What do they cost? scripted replies 4 turns" in words(soup)
    assert soup.strong.text == "$10,063"
    assert section(soup, "Speaker flow").img["alt"] == ", then ".join(
        "task plan shopper stall shopper stall replan shopper calculator done answer".split()  # noqa: SIM905
    )
    ledger = section(soup, "Task ledger")
    assert "1. shopper finds the price of a jotter." in [each.text for each in ledger("del")]
    assert "+ 1. shopper finds the price of a notebook." in words(ledger)
    rows = [words(row) for row in section(soup, "Progress ledger").select("summary:has(> span)")]
    assert rows[1] == "2 no no no ●○ shopper Try the plural."
    assert rows[2] == "3 no yes yes ●● ↻ Replan The same search fails each time."
    assert "multiply(a=347, b=29) → 10063" in words(section(soup, "Transcript"))


async def test_a_selector_shows_candidates_replies_retries_and_its_fallback():
    text = words(page(await runs.selector().run(task="Go.")))
    assert "Candidates: editor, checker. It took 2 tries." in text
    assert "reply 1 writer or nobody reply 2 editor" in text
    assert "! Fallback. The model chose no candidate in 3 tries" in text


async def test_a_swarm_draws_the_handoffs_that_were_not_taken_dashed():
    svg = drawing(section(page(await runs.swarm().run(task="Go.")), "Routes"))
    assert (svg.count("Q"), svg.count("stroke-dasharray")) == (5, 4)


async def test_a_bare_verdict_is_shown_with_the_message_that_it_judged():
    soup = page(await runs.round_robin("APPROVE").run(task="A poem."))
    assert "poet Rain on the Seine , and rain again. Last message · critic APPROVE" in words(soup)


async def test_a_users_own_kind_of_team_gets_the_display():
    class Backwards(magnb.BaseGroupChat):
        async def select_speaker(self, thread):
            return magnb.Speak(self.names[-1], reason="The last shall be first.")

    team = Backwards([agent("a"), agent("z", "Me.")], max_turns=1)
    assert page(team).img["alt"] == "Manager to a; Manager to z"
    text = words(page(await team.run(task="Go.")))
    assert text.startswith("Backwards ! Unfinished")
    assert "z turn 1 · The last shall be first. Me." in text


async def test_a_failed_run_says_so_and_so_does_the_run_that_continues_it():
    team = magnb.RoundRobinGroupChat([agent("a", RuntimeError("No luck."), "Fine.")], max_turns=1)
    with pytest.raises(RuntimeError):
        await team.run(task="Go.")
    text = words(page(team.last_result))
    assert "✗ Failed" in text and "RuntimeError: No luck." in text and "not finished" in text
    assert "Continued: the conversation already held 1 message." in words(page(await team.run()))


async def test_a_cancelled_run_says_so():
    async def stop() -> str:
        """Cancel the run."""
        team.cancel()
        await asyncio.Event().wait()

    team = magnb.RoundRobinGroupChat([agent("a", magnb.scripted_call("stop"), tools=[stop])])
    with pytest.raises(asyncio.CancelledError):
        await team.run(task="Go.")
    assert "✕ Cancelled" in words(page(team.last_result))


async def test_only_a_live_run_shows_times_and_a_recorded_one_names_its_model(tmp_path):
    class Live(magnb.ChatCompletionClient):
        async def complete(self, request, on_text):
            return magnb.CreateResult(content="Hello.", usage=magnb.RequestUsage(10**6, 0))

    async def shown(model):
        return words(page(await magnb.AssistantAgent("a", model).run(task="Hi.")))

    live = await shown(magnb.RecordingModel(Live("gpt-4o"), tmp_path / "calls.json"))
    assert "live: gpt-4o" in live and " s " in live and "$2.50" in live
    recorded = await shown(magnb.RecordedModel(tmp_path / "calls.json"))
    assert "recorded from gpt-4o" in recorded and " s " not in recorded and "$" not in recorded


async def test_questions_tables_and_pictures_appear_with_their_tool_calls():
    async def sales() -> pandas.DataFrame:
        """A table."""
        return pandas.DataFrame({"month": ["<b>May</b>"]})

    def chart() -> magnb.Image:
        """A picture."""
        return magnb.Image(PIL.Image.new("RGB", (4, 4)))

    calls = [magnb.scripted_call("sales"), magnb.scripted_call("chart")]
    analyst = agent("analyst", calls, tools=[sales, chart], require_approval=["chart"])
    with magnb.answering(lambda question: True):
        transcript = section(page(await analyst.run(task="Go.")), "Transcript")
    assert "? Asks May I call chart?" in words(transcript) and "approved" in words(transcript)
    assert transcript.td.text == "<b>May</b>"
    assert transcript.table.find_previous("code").text == "sales()"
    assert transcript.img.find_previous("code").text == "chart()"


async def test_code_is_highlighted_and_a_terminals_output_is_not_taken_for_markdown(tmp_path):
    def runner(name, **options):
        executor = magnb.LocalCommandLineCodeExecutor(work_dir=tmp_path)
        return magnb.CodeExecutorAgent(name, executor, **options)

    program = "```python\nfor _ in 'a': print('# __x__')\n```"
    coder = runner("coder", model_client=Script([program, program]))
    with magnb.answering(lambda question: True):
        result = await magnb.RoundRobinGroupChat([coder, runner("terminal")], max_turns=2).run(
            task="Go."
        )
    transcript = section(page(result), "Transcript")
    assert transcript.pre.b.text == "for" and "✓ Ran # __x__" in words(transcript)
    assert transcript("pre")[-1].text == "# __x__"


async def test_a_notice_and_the_tasks_picture_appear():
    blind = magnb.AssistantAgent("a", Script(["Hm."], model_info={"vision": False}))
    picture = magnb.Image(PIL.Image.new("RGB", (4, 4)))
    soup = page(await blind.run(task=magnb.MultiModalMessage(source="user", content=[picture])))
    assert soup.img["src"] == picture.data_uri
    assert "Notice scripted replies cannot see images" in words(soup)


async def test_tokens_are_split_by_agent_and_by_purpose():
    result = await runs.magentic_one().run(task="Go.")
    rows = [words(row) for row in section(page(result), "Tokens")("tr")]
    for name, used in [*result.usage.by_agent.items(), *result.usage.by_purpose.items()]:
        assert f"{name} {len(used.calls)} {used.prompt_tokens:,} {used.completion_tokens}" in rows


async def test_a_result_with_only_messages_is_shown_without_a_claim_about_their_origin():
    messages = (await runs.swarm().run(task="Go.")).messages
    soup = page(magnb.TaskResult(messages=messages, stop_reason="Enough."))
    assert "origin of replies unknown 2 turns Why it stopped: Enough." in words(soup)
    assert section(soup, "Speaker flow").img["alt"] == "task, then triage, then refunds"
    assert "0 turns" in words(page(magnb.TaskResult(messages=[])))


def test_a_team_is_drawn_with_its_routes_tools_and_inner_teams():
    assert ">RISK<" in drawing(page(runs.graph()))
    assert "Finds prices. look_up()" in words(page(runs.magentic_one()))
    assert [picture["alt"] for picture in page(runs.nested())("img")] == [
        "desk to mind; mind to boss; boss to desk",
        "ann to bob; bob to ann",
        "pro to con; con to pro",
    ]
    assert "agent_49 AssistantAgent" in words(page(runs.long_talk(1, members=50)))


def test_agents_messages_and_ledgers_show_themselves():
    assert "multiply()" in words(page(agent("a", tools=[runs.multiply])))
    assert page(magnb.TextMessage(source="a", content="*so*")).em.text == "so"
    assert "Facts F Plan P" in words(page(magnb.TaskLedger(task="T", facts="F", plan="P")))
    assert "Loop? yes Again." in words(page(magnb.scripted_ledger(loop=True, why="Again.")))
    assert render(object()) is None

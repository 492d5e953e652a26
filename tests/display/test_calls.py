import magnb
from magnb.core.llm import text_of
from magnb.display.calls import Line
from magnb.display.view import RunView
from tests.display import runs
from tests.display.runs import page, words


async def test_every_call_can_be_inspected_and_every_text_sent_is_somewhere_in_full():
    result = await runs.ten_turns().run(task="Go.")
    soup = page(result)
    assert words(soup).count("Inspect call") == len(result.usage.calls)
    shown = {block.text for block in soup("pre")}
    rendered = {message.to_text().rstrip() for message in result.messages if message.models_usage}
    for call in result.usage.calls:
        assert {text_of(message).rstrip() for message in result.request(call)} <= shown | rendered


async def test_a_call_points_to_the_history_instead_of_repeating_it():
    view = RunView.of(await runs.round_robin().run(task="A poem."))
    assert view.entries[2].calls[0].lines() == [
        Line("1–2.", note="as in call 1"),
        Line("3. assistant", "Rain on the *Seine*,\nand rain again."),
        Line("4. user (critic)", "Line two limps."),
        Line("reply", "Rain on the Seine,\nagain."),
    ]


async def test_a_selectors_growing_prompt_shows_only_what_is_new():
    members = [runs.agent(n, *(runs.prose(f"{n}{i}") for i in range(4))) for n in "ab"]
    chooser = magnb.ReplayChatCompletionClient(["a", "b"] * 4)
    team = magnb.SelectorGroupChat(members, chooser, max_turns=8, allow_repeated_speaker=True)
    result = await team.run(task="Go.")
    call = RunView.of(result).entries[-1].choice_calls[0]
    line, prompt = call.lines()[0], text_of(result.request(call.event)[0])
    assert line.note.startswith(f"The first {len(prompt) - len(line.text):,} characters")
    assert prompt.endswith(line.text) and len(line.text) < len(prompt) / 3


async def test_a_ledger_that_had_to_be_asked_for_again_shows_the_bad_reply():
    script = ["Facts.", "Plan.", "Not JSON.", magnb.scripted_ledger(satisfied=True), "Answer."]
    team = magnb.MagenticOneGroupChat([runs.agent("a")], magnb.ReplayChatCompletionClient(script))
    ledger = runs.section(page(await team.run(task="Go.")), "Progress ledger")
    assert "reply Not JSON. Inspect call 4 · progress" in words(ledger)

import random

import PIL.Image
import pytest

import magnb
from magnb.display import render
from tests.display import runs
from tests.display.runs import agent, page, words

MEGABYTE = 1_000_000


def size(thing):
    return len(render(thing).encode())


async def test_ten_turns_of_magentic_one_take_less_than_60_kb():
    assert size(await runs.ten_turns().run(task="Summarise the survey.")) < 60_000


@pytest.mark.parametrize("members", [4, 50])
async def test_a_long_run_keeps_both_ends_and_says_how_to_see_the_middle(members):
    team = runs.long_talk(400, members)
    result = await team.run(task="Go.")
    html = render(result)
    assert len(html.encode()) < MEGABYTE
    assert "turn 1 " in html and "turn 400 " in html and "turn 200 " not in html
    assert "turns left out. result.to_html(" in html
    assert size(await team.save_state()) < MEGABYTE
    assert size(magnb.compare(result, result)) < MEGABYTE


async def test_the_exported_page_leaves_nothing_out():
    long = "word " * 5000 + "the end"
    result = await agent("a", long).run(task="Go.")
    assert "the end" not in render(result) and "more characters left out" in render(result)
    assert "the end" in result.to_html() and "left out" not in result.to_html()


@pytest.mark.parametrize(
    "text",
    ["&" * 300_000, "🙂" * 20_000, "|a|b|\n|-|-|\n" + "|\n" * 9000],
    ids=["escaped", "wide", "table"],
)
async def test_huge_messages_stay_within_the_budget(text):
    team = magnb.RoundRobinGroupChat([agent("a", *[text] * 12, system_message=text)], max_turns=12)
    result = await team.run(task=text)
    for thing in (team, result, result.messages[-1], magnb.compare(result, result)):
        assert size(thing) < MEGABYTE
    assert "Transcript" in render(result)


async def test_many_large_pictures_are_shrunk_or_left_out():
    noise = PIL.Image.frombytes("L", (500, 500), random.Random(0).randbytes(250_000))
    picture = magnb.Image(noise)

    def chart() -> magnb.Image:
        """A picture."""
        return picture

    calls = [magnb.scripted_call("chart")] * 4
    team = magnb.RoundRobinGroupChat([agent("a", *calls, tools=[chart])], max_turns=4)
    result = await team.run(task="Go.")
    assert size(result) < 400_000 and len(page(result).select('img[src^="data:image/webp"]')) == 4
    assert "detail is left out" in words(page(result))
    assert result.to_html().count(picture.data) == 4

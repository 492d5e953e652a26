import csv
import io

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from tests.display import runs
from tests.display.runs import agent


def as_published(markdown):
    """What a renderer that allows HTML makes of it."""
    html = MarkdownIt("commonmark").enable("table").render(markdown)
    return BeautifulSoup(html, "html.parser")


async def test_the_page_is_whole_and_fetches_nothing(tmp_path):
    (await runs.magentic_one().run(task="Price <them>.")).to_html(tmp_path / "run.html")
    soup = BeautifulSoup((tmp_path / "run.html").read_text(encoding="utf-8"), "html.parser")
    assert soup.title.text == "Price <them>." and "$10,063" in soup.text
    assert not soup.select("script, link, [src]:not([src^='data:'])")


async def test_markdown_has_the_answer_the_ledgers_and_the_transcript():
    soup = as_published((await runs.magentic_one().run(task="Go.")).to_markdown())
    assert [heading.text for heading in soup("h2")] == [
        "Answer",
        "Task ledger, version 1",
        "Task ledger, version 2",
        "Progress ledger",
        "Transcript",
    ]
    assert [cell.text for cell in soup("tr")[3]("td")][3:5] == ["yes", "2/2, replan"]
    assert "scripted replies" in soup.text and soup("pre")[-1].text.endswith("→ 10063\n")


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script> ![a](http://127.0.0.1/a.png) [b](javascript:x) 2*3*4 \\<i>",
        "`<script>` and `` ` <script>x</script> `",
        "```html\n<script>x</script>",
        "- ```\n<script>x</script>\n```",
        "````\n```\n<script>x</script>\n````",
    ],
)
async def test_text_stays_text_in_markdown(text):
    soup = as_published((await agent("a", text).run(task="Go.")).to_markdown())
    assert not soup.select("script, img, a, em, i")
    assert "<script>" in soup.text and soup("h2")[-1].text == "Transcript"


async def test_mermaid_is_the_speaker_flow():
    assert (await runs.swarm().run(task="Go.")).to_mermaid().split("\n    ") == [
        "sequenceDiagram",
        "participant p0 as user",
        "participant p1 as triage",
        "participant p2 as refunds",
        "Note over p0: task",
        "p0->>p1: turn 1, handoff",
        "p1->>p2: turn 2\n",
    ]


async def test_the_dataframe_has_a_row_for_each_message():
    result = await runs.nested().run(task="Go.")
    frame = result.to_dataframe()
    assert list(frame.source) == [message.source for message in result.messages]
    assert frame.iloc[2].tolist()[:6] == [1, "desk", "bob", "turn", "TextMessage", "B."]


async def test_no_cell_of_the_dataframe_is_a_formula():
    async def cell(text):
        frame = (await agent("a", text).run(task="Go.")).to_dataframe()
        return list(csv.DictReader(io.StringIO(frame.to_csv())))[-1]["text"]

    for formula in ("=1+1", " =1+1", "@SUM(A1)", "-1+A1", "+A1"):
        assert await cell(formula) == f"'{formula}"
    assert await cell("-3.5") == "-3.5"

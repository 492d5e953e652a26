import xml.etree.ElementTree as ET
from base64 import b64decode

import pytest
from bs4 import BeautifulSoup

import magnb
from magnb import ReplayChatCompletionClient as Script
from magnb.display.markup import code, markdown
from tests.display.runs import agent, page, words

MARKUP = (
    '"><script>alert(1)</script><img src=x onerror=alert(1)> [a](javascript:alert(1)) '
    "![b](http://127.0.0.1/b.png) [c](data:text/html,x) </pre></style>\ud83d"
)


def parsed(html):
    return BeautifulSoup(html, "html.parser")


async def test_markup_stays_text_wherever_a_model_a_tool_or_a_person_puts_it():
    text = MARKUP[:-1]

    def echo(text: str) -> str:
        raise ValueError(text)

    echo.__doc__ = text
    calls = [magnb.scripted_call("echo", text=text), magnb.scripted_call(text)]
    member = agent("a", calls, tools=[echo], description=text, system_message=text)
    inner = magnb.RoundRobinGroupChat([member], name=text, max_turns=1)
    ledgers = [magnb.scripted_ledger(text, text, why=text), magnb.scripted_ledger(satisfied=True)]
    team = magnb.MagenticOneGroupChat([inner], Script([text, text, *ledgers, text]))
    result = await team.run(task=text)
    others = [await team.save_state(), magnb.compare(result, result, (text, text))]
    for thing in [team, result, *others, *result.messages, *result.progress_ledgers]:
        soup = page(thing)
        assert not soup.select("script, style, a, [onerror]")
        for image in soup("img"):
            kind, _, data = image["src"].partition(",")
            assert kind == "data:image/svg+xml;base64"
            assert not ET.fromstring(b64decode(data)).findall(".//{*}script")
    assert "<script>alert(1)</script>" in words(page(result))


def test_half_an_emoji_does_not_stop_the_notebook_from_being_saved():
    message = magnb.TextMessage.model_construct(source="a", content=MARKUP, type="TextMessage")
    assert b"&lt;script&gt;" in message._repr_html_().encode()


@pytest.mark.parametrize(
    "text", ["2*3*4 and (1+2)*(3+4)*5", "2**3 or 4**5", "[1]: https://example.org", "$5 and $10"]
)
def test_what_only_looks_like_markdown_is_kept(text):
    assert parsed(markdown(text)).text == text


def test_markdown_keeps_web_links_and_makes_no_headings():
    soup = parsed(markdown("# Title\n[here](https://example.org) is *it*"))
    assert (soup.b.text, soup.a["href"], soup.em.text) == ("Title", "https://example.org", "it")
    assert not soup.h1


def test_code_is_highlighted_without_being_changed():
    source = 'def f():\n    return "<b>"  # & so'
    soup = parsed(code(source, "Python"))
    assert (soup.text, soup.b.text, soup.i.text) == (source, "def", "# & so")
    assert parsed(code("\x1b[31mred\x1b[0m", "no such language")).text == "red"

import io
from html.parser import HTMLParser

from magnb import AssistantAgent, ModelError, RoundRobinGroupChat, evaluate
from magnb import ReplayChatCompletionClient as Script
from tests.support.kernel import Kernel

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(1)>\ud83d"


def tags_in(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def compared(reply="2", **options):
    solo = AssistantAgent("a", Script([reply]))
    broken = RoundRobinGroupChat([AssistantAgent("a", Script([ModelError(reply)]))])
    return evaluate({"solo": solo, reply: broken}, {"1 + 1": 2, reply: 3}, **options)


def test_the_display_has_the_figures_and_opens_every_run():
    html = compared()._repr_html_()
    assert "1 of 2 runs · 9% to 91%" in html and "2 errors" in html
    assert html.count("Transcript") + html.count("Why it stopped") >= 4
    assert html.count("<style>") == 1


def test_scripted_runs_look_the_same_every_time(tmp_path):
    shown = [
        compared(reuse=False),
        compared(),
        compared(folder=tmp_path),
        compared(folder=tmp_path),
    ]
    assert len({(repr(each), each._repr_html_()) for each in shown}) == 1
    assert "not timed" in shown[0]._repr_html_()


def test_text_stays_text():
    html = compared(HOSTILE, repeats=30)._repr_html_().encode().decode()
    assert not [tag for tag, has in tags_in(html) if tag == "script" or "onerror" in has]


def test_the_display_is_bounded_and_keeps_the_failures():
    agent = AssistantAgent("a", Script(["'<&>' " * 2000 + "2"]))
    tasks = {f"{n} " + "'<&>' " * 100: lambda run, n=n: n != 59 for n in range(60)}
    html = evaluate({f"team {n}": agent for n in range(22)}, tasks)._repr_html_()
    assert len(html.encode()) < 1_000_000
    assert "task 60, repeat 1" in html and "2 more teams" in html


def test_a_terminal_gets_a_bar_and_a_pipe_does_not(monkeypatch, capsys):
    compared()
    assert capsys.readouterr() == ("", "")
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    compared()
    assert "0 of 4 runs" in terminal.getvalue()


def test_a_notebook_gets_a_bar_that_leaves_nothing_behind(tmp_path):
    cell = """
from magnb import *
evaluate(AssistantAgent("a", ReplayChatCompletionClient(["2"])), {"1 + 1": 2})"""
    with Kernel(tmp_path) as kernel:
        watched, unwatched = kernel.run(cell, typed=[]), kernel.run(cell)
        failed = kernel.run("expect(_.run('a', 1)).answer(3)", check=False)
    assert "<progress" in str(watched.messages) and "<progress" not in watched.html
    assert watched.shown == unwatched.shown
    assert failed.traceback == ["CheckFailed: Expected that the answer gives 3, but it was '2'."]

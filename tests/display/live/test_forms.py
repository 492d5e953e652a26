import asyncio
import re

from magnb import Question
from magnb.display.live.forms import Forms


async def asking(forms, **question):
    """Put a question, and return the task that awaits its answer, and its form's number."""
    task = asyncio.create_task(forms.ask(Question(source="a", prompt="Well?", **question)))
    await asyncio.sleep(0)
    return task, re.search(r'name="question" value="(\d+)"', forms.html())[1]


async def test_code_to_approve_is_shown_whole_and_undisguised():
    forms = Forms()
    task, _ = await asking(forms, kind="approval", subject="x\n" * 20_000 + "\u202e<b>last")
    assert "\\u202e&lt;b&gt;last" in forms.html()
    task.cancel()


async def test_a_repeated_answer_does_not_reach_the_next_question():
    forms = Forms()
    first, number = await asking(forms, kind="approval")
    second, _ = await asking(forms, kind="approval")
    for _ in range(2):
        forms.submit("approve", {"question": number})
    assert (await first).action == "approve"
    assert not second.done()
    second.cancel()
    await asyncio.wait([second])
    assert forms.html() == ""


async def test_a_plan_that_only_the_browser_altered_is_approved_not_edited():
    forms = Forms()
    task, number = await asking(forms, kind="plan", subject="\n1. a\r\n2. b\n")
    forms.submit("feedback", {"question": number, "plan": "", "text": " "})
    forms.submit("approve", {"question": number, "plan": " "})
    forms.submit("approve", {"question": number, "plan": "1. a\n2. b"})
    assert (await task).action == "approve"

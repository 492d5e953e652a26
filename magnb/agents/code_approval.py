"""Who decides whether model-written code may run."""

from collections.abc import Awaitable, Callable

from magnb.core.contents import CodeBlock
from magnb.core.llm import LLMMessage
from magnb.core.questions import Question
from magnb.core.value import Value
from magnb.runs.blocking import awaited
from magnb.runs.people import NobodyToAskError, ask_person
from magnb.tools.code.base import CodeExecutor
from magnb.tools.code.blocks import as_markdown, language_of


class ApprovalRequest(Value):
    code: str
    """Every block, in its Markdown fence."""
    context: list[LLMMessage]


class ApprovalResponse(Value):
    approved: bool
    reason: str = ""


Verdict = ApprovalResponse | bool
ApprovalFunc = Callable[[ApprovalRequest], Verdict | Awaitable[Verdict]]


async def refusal_of(
    blocks: list[CodeBlock],
    context: list[LLMMessage],
    agent: str,
    executor: CodeExecutor,
    approval_func: ApprovalFunc | None,
) -> str | None:
    """What to tell the model, if the code may not run."""
    if approval_func is not None:
        request = ApprovalRequest(code=as_markdown(blocks), context=context)
        verdict: object = await awaited(approval_func(request))
    else:
        verdict = executor.sandboxed or await _ask(blocks, agent)
    if isinstance(verdict, bool):
        verdict = ApprovalResponse(approved=verdict)
    if not isinstance(verdict, ApprovalResponse):  # "no" is true, to Python.
        raise TypeError(f"approval_func must return an ApprovalResponse or a bool: {verdict!r}.")
    return (
        None if verdict.approved else f"Error: the code was not approved. {verdict.reason}".strip()
    )


async def _ask(blocks: list[CodeBlock], agent: str) -> ApprovalResponse:
    alone = len(blocks) == 1
    question = Question(
        kind="approval",
        source=agent,
        prompt="May I run this code? It is not sandboxed, so it can do whatever you can.",
        subject=blocks[0].code if alone else as_markdown(blocks),
        language=language_of(blocks[0]) if alone else "markdown",
    )
    try:
        answer = await ask_person(question)
    except NobodyToAskError:
        raise NobodyToAskError(
            f"{agent} did not run the code: outside a sandbox it needs approval, and there is "
            "nobody to ask. Use a sandbox (install bubblewrap, or use "
            "DockerCommandLineCodeExecutor), give the agent an approval_func, or run it in a "
            "notebook, a terminal or `with magnb.answering(function):`."
        ) from None
    return ApprovalResponse(approved=answer.action == "approve", reason=answer.text)

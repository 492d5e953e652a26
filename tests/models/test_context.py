import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from magnb import (
    AssistantMessage,
    BufferedChatCompletionContext,
    FunctionCall,
    FunctionExecutionResult,
    FunctionExecutionResultMessage,
    HeadAndTailChatCompletionContext,
    ReplayChatCompletionClient,
    TokenLimitedChatCompletionContext,
    UserMessage,
)

MODEL = ReplayChatCompletionClient([])


def history(is_exchange):
    messages = []
    for n, exchange in enumerate(is_exchange):
        if exchange:
            result = FunctionExecutionResult(content="x" * 20, name="f", call_id=str(n))
            messages.append(AssistantMessage(content=[FunctionCall(str(n), "{}", "f")], source="a"))
            messages.append(FunctionExecutionResultMessage(content=[result]))
        else:
            messages.append(UserMessage(content=f"message {n}", source="user"))
    return messages


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.booleans(), min_size=1, max_size=8), st.integers(1, 5), st.integers(1, 5))
def test_no_window_splits_an_exchange_or_drops_the_newest(is_exchange, a, b):
    messages = history(is_exchange)
    for context in (
        BufferedChatCompletionContext(a, messages),
        HeadAndTailChatCompletionContext(a, b, messages),
        TokenLimitedChatCompletionContext(MODEL, token_limit=a * b, initial_messages=messages),
    ):
        shown = asyncio.run(context.get_messages())
        calls = [m.content[0].id for m in shown if isinstance(m, AssistantMessage)]
        results = [m.content[0].call_id for m in shown if "Result" in m.type]
        assert calls == results
        assert shown[-1] == messages[-1]


async def test_a_token_limit_drops_from_the_middle():
    messages = history([False] * 9)
    limit = MODEL.count_tokens(messages[:3])
    context = TokenLimitedChatCompletionContext(MODEL, token_limit=limit, initial_messages=messages)
    shown = await context.get_messages()
    assert (len(shown), shown[0], shown[-1]) == (3, messages[0], messages[-1])

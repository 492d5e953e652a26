import json
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Annotated, Literal

import pandas as pd
import PIL.Image
import pytest
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure
from pydantic import BaseModel, Field

import magnb
from magnb import (
    AssistantAgent,
    BaseToolWithState,
    CancellationToken,
    FunctionTool,
    ReplayChatCompletionClient,
    StaticWorkbench,
    ToolOverride,
    scripted_call,
)


async def called(function, *, info=None, options=None, **arguments):
    """The result of a run in which an agent calls `function`, and what the model was told."""
    name = getattr(function, "__name__", None) or function.name
    model = ReplayChatCompletionClient([scripted_call(name, **arguments)], info)
    result = await AssistantAgent("agent", model, tools=[function], **options or {}).run(task="Go")
    return result, result.messages[-1].results[0]


def shown(result):
    return [event for event in result.events if isinstance(event, magnb.events.Shown)]


def test_the_schema_comes_from_the_signature_and_the_docstring():
    def convert(amount: float, to: Literal["EUR", "USD"] = "EUR", note: Annotated[str, "Why"] = ""):
        """Convert money.

        Args:
            amount: How much.

        Returns:
            The new amount.
        """

    schema = FunctionTool(convert).schema
    assert schema["name"] == "convert"
    assert schema["description"] == "Convert money. Returns: The new amount."
    assert schema["parameters"] == {
        "type": "object",
        "additionalProperties": False,
        "required": ["amount"],
        "properties": {
            "amount": {"type": "number", "description": "How much."},
            "to": {"type": "string", "enum": ["EUR", "USD"], "default": "EUR"},
            "note": {"type": "string", "description": "Why", "default": ""},
        },
    }


@pytest.mark.parametrize(
    "docstring",
    ["Do it.\n\n:param n: The count.", "Do it.\n\nParameters\n----------\nn : int\n    The count."],
)
def test_sphinx_and_numpy_docstrings_describe_arguments(docstring):
    def tool(n: int): ...

    tool.__doc__ = docstring
    assert FunctionTool(tool).schema["parameters"]["properties"]["n"]["description"] == "The count."


async def test_string_annotations_may_name_types_defined_in_a_notebook():
    shell = InteractiveShell()
    cell = """
from __future__ import annotations
from dataclasses import dataclass
from pydantic import BaseModel
class Point(BaseModel):
    x: int
@dataclass
class Line:
    ends: list[Point]
def length(line: Line, scale: int | None = None) -> NotImportedYet:
    return line.ends[1].x - line.ends[0].x
"""
    shell.run_cell(cell).raise_error()
    _, told = await called(shell.user_ns["length"], line={"ends": [{"x": 1}, {"x": 5}]})
    assert told.content == "4"


async def test_a_quoted_type_inside_a_generic_is_resolved():
    def total(prices: list[Price]):
        return sum(price.cents for price in prices)

    assert (await called(total, prices=[{"cents": 2}, {"cents": 3}]))[1].content == "5"


@dataclass
class Price:
    cents: int


def test_an_argument_that_a_model_cannot_give_is_named():
    def untyped(x): ...
    def undefined(x: Nowhere): ...  # noqa: F821
    def frame(x: pd.DataFrame): ...

    for function in (untyped, undefined, frame):
        with pytest.raises(TypeError, match=f"{function.__name__}.*'x'"):
            FunctionTool(function)


async def test_arguments_arrive_as_their_declared_types():
    class Colour(Enum):
        RED = "red"

    def paint(colour: Colour, /, json: int, *, copies: int = Field(2, ge=1, description="Coats")):
        return f"{colour} {json!r} {copies}"

    assert (await called(paint, colour="red", json="3"))[1].content == "Colour.RED 3 2"
    assert (await called(paint, colour="red", json=3, copies=0))[1].is_error


async def test_partials_methods_and_callable_objects_are_tools():
    class Scale:
        def __call__(self, x: int):
            return x * 2

        async def by(self, x: int, factor: int, cancellation_token: CancellationToken):
            return x * factor + cancellation_token.is_cancelled()

    triple = FunctionTool(partial(Scale().by, factor=3))
    assert list(triple.schema["parameters"]["properties"]) == ["x"]
    assert (await called(triple, x=2))[1].content == "6"
    assert (await called(FunctionTool(Scale()), x=2))[1].content == "4"


async def test_wrong_arguments_and_exceptions_are_results_for_the_model():
    def divide(a: int, b: int):
        return a / b

    for arguments, cause in [
        ({"a": 1, "b": 0}, "division by zero"),
        ({"a": 1}, "b: Field required"),
        ({"a": 1, "b": 2, "c": 3}, "c: Extra"),
    ]:
        _, told = await called(divide, **arguments)
        assert told.is_error and cause in told.content


async def test_a_dataframe_is_a_table_for_people_and_bounded_text_for_the_model():
    def sales():
        return pd.DataFrame({"id": range(100_000), "note": "a, b"})

    result, told = await called(sales)
    [event] = shown(result)
    assert (event.call_id, event.table.total_rows) == (told.call_id, 100_000)
    assert told.content.startswith('id,note\n0,"a, b"\n')
    assert told.content.endswith("[The first 30 of 100,000 rows, and 2 of 2 columns.]")


async def test_the_labels_of_a_grouped_series_are_kept():
    def by_month():
        frame = pd.DataFrame({"month": [0, 1, 1], "sales": [1234567.25, 0.1, 0.2]})
        return frame.groupby("month")["sales"].sum()

    assert (await called(by_month))[1].content == "month,sales\n0,1234567.25\n1,0.3"


@pytest.mark.parametrize(
    "picture",
    [
        lambda: Figure(),
        lambda: Figure().subplots(),
        lambda: PIL.Image.new("RGB", (4, 4)),
        lambda: magnb.Image(PIL.Image.new("RGB", (4, 4))),
    ],
)
async def test_a_picture_is_shown_and_the_model_is_told_so(picture):
    def plot():
        return "Here it is.", picture()

    result, told = await called(plot)
    assert shown(result)[0].image.image.width > 0
    assert told.content == "Here it is.\n[A picture was shown to the user.]"


@pytest.mark.parametrize(
    ("settings", "limit"),
    [
        ({}, 20_000),
        ({"info": {"context_tokens": 2048}}, 2048),
        ({"options": {"max_tool_output": 50_000}}, 50_000),
    ],
)
async def test_long_output_keeps_its_start_and_its_end(settings, limit):
    def dump():
        return "start" + "x" * 1_000_000 + "end"

    text = (await called(dump, **settings))[1].content
    assert text.startswith("start") and text.endswith("end") and limit < len(text) < limit + 60
    assert f"{1_000_008 - limit:,} characters are left out" in text


def add(a: int, b: int):
    """Add."""
    return a + b


async def test_an_override_renames_a_tool():
    bench = StaticWorkbench([add], {"add": ToolOverride(name="plus", description="Sum.")})
    [schema] = await bench.list_tools()
    assert (schema["name"], schema["description"]) == ("plus", "Sum.")
    assert (await bench.call_tool("plus", {"a": 1, "b": 2})).to_text() == "3"
    assert (await bench.call_tool("add", {"a": 1, "b": 2})).is_error


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"ad": ToolOverride(name="plus")}, "Did you mean 'add'"),
        ({"add": ToolOverride(name="other")}, "two are called 'other'"),
        ({"add": ToolOverride(name="a b")}, "cannot name a tool"),
    ],
)
def test_a_wrong_override_is_refused(overrides, cause):
    with pytest.raises(ValueError, match=cause):
        StaticWorkbench([add, FunctionTool(add, name="other")], overrides)


@pytest.mark.parametrize(("answer", "deleted"), [(True, ["a"]), ("keep it", [])])
async def test_a_tool_that_needs_approval_runs_only_with_it(answer, deleted):
    done = []

    def delete(name: str):
        done.append(name)

    with magnb.answering(lambda question: answer):
        _, told = await called(FunctionTool(delete, requires_approval=True), name="a")
    assert done == deleted
    assert ("keep it" in told.content) == (not deleted)


async def test_with_nobody_to_ask_a_tool_that_needs_approval_does_not_run():
    with pytest.raises(magnb.NobodyToAskError):
        await called(add, options={"require_approval": "add"}, a=1, b=2)


class Count(BaseModel):
    n: int = 0


class Counter(BaseToolWithState):
    def __init__(self):
        super().__init__(Count, int, Count, "count", "Count on.")
        self.n = 0

    async def run(self, args, cancellation_token):
        self.n += args.n
        return self.n

    def save_state(self):
        return Count(n=self.n)

    def load_state(self, state):
        self.n = state.n


async def test_a_tools_state_is_saved_loaded_and_copied_with_its_agent():
    model = ReplayChatCompletionClient([scripted_call("count", n=2)] * 4)
    agent, loaded = (AssistantAgent("agent", model, tools=[Counter()]) for _ in range(2))
    await agent.run(task="Count")
    await loaded.load_state(json.loads(json.dumps(await agent.save_state())))
    for each in (agent.copy(), loaded, agent):
        assert (await each.run(task="Count")).messages[-1].content == "4"

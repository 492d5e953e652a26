import asyncio

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from magnb import (
    AssistantAgent,
    ModelError,
    ReplayChatCompletionClient,
    RoundRobinGroupChat,
    export_spans,
    load_run,
    scripted_call,
    tracing,
)


@pytest.fixture
def exporter():
    return InMemorySpanExporter()


@pytest.fixture
def provider(exporter):
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider


def lineages(exporter):
    spans = {span.context.span_id: span for span in exporter.get_finished_spans()}

    def lineage(span):
        return (f"{lineage(spans[span.parent.span_id])} > " if span.parent else "") + span.name

    return [lineage(span) for span in spans.values()]


def crew(*script):
    def shout(text: str) -> str:
        """Shout."""
        return text.upper()

    agent = AssistantAgent("a", ReplayChatCompletionClient(script), tools=[shout])
    inner = RoundRobinGroupChat([agent], name="inner", max_turns=1)
    return RoundRobinGroupChat([inner], name="outer", max_turns=1)


TURN = "invoke_agent outer > turn inner > invoke_agent inner > turn a"


async def test_spans_nest_as_the_run_did_and_hold_no_text(provider, exporter):
    with tracing(provider):
        await crew(scripted_call("shout", text="private")).run(task="private")
    assert lineages(exporter)[:3] == [
        f"{TURN} > chat scripted replies",
        f"{TURN} > execute_tool shout",
        TURN,
    ]
    spans = exporter.get_finished_spans()
    assert len(spans) == 6
    assert spans[0].attributes["gen_ai.usage.input_tokens"] > 0
    assert "private" not in "".join(span.to_json() for span in spans).lower()


async def test_runs_at_once_get_a_trace_each(provider, exporter):
    with tracing(provider):
        await asyncio.gather(crew("Hi.").run(task="One."), crew("Hi.").run(task="Two."))
    assert len({span.context.trace_id for span in exporter.get_finished_spans()}) == 2
    assert lineages(exporter).count(TURN) == 2


async def test_a_saved_failure_is_traced_with_every_span_ended(provider, exporter, tmp_path):
    team = crew(ModelError("It fell."))
    with pytest.raises(ModelError):
        await team.run(task="Go.")
    team.last_result.save(tmp_path / "run.json")
    export_spans(load_run(tmp_path / "run.json").events, provider)
    failed = [span.name for span in exporter.get_finished_spans() if not span.status.is_ok]
    assert failed == ["chat scripted replies", "invoke_agent inner", "invoke_agent outer"]
    assert TURN in lineages(exporter)

"""OpenTelemetry spans, read from the event log. They hold names, times and counts, but no text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from magnb.core import events as log
from magnb.core.messages import ToolCallExecutionEvent, ToolCallRequestEvent
from magnb.runs.log import current_run, watching

if TYPE_CHECKING:
    from opentelemetry.trace import Span, TracerProvider


@contextmanager
def tracing(tracer_provider: TracerProvider | None = None) -> Iterator[None]:
    """Export the spans of each run started in this block, when that run ends."""
    _require_opentelemetry()

    def watch(event: log.Event) -> None:
        if isinstance(event, log.RunEnded) and (run := current_run()) and watch in run.watchers:
            export_spans(run.events, tracer_provider)

    with watching(watch):
        yield


def export_spans(
    events: Iterable[log.Event], tracer_provider: TracerProvider | None = None
) -> None:
    """Make a span for each run, turn, model call and tool call in `result.events`."""
    _require_opentelemetry()
    spans = _Spans(tracer_provider)
    for event in events:
        spans.read(event)


def _require_opentelemetry() -> None:
    if find_spec("opentelemetry") is None:
        raise ImportError("Tracing needs OpenTelemetry: pip install opentelemetry-sdk")


class _Spans:
    def __init__(self, provider: TracerProvider | None) -> None:
        from opentelemetry import trace

        self._trace = trace
        self._tracer = trace.get_tracer("magnb", tracer_provider=provider)
        # By path and then: nothing for a run, a name for a turn, a name and an id for a tool call.
        self._open: dict[tuple[tuple[str, ...], *tuple[str, ...]], Span] = {}

    def read(self, event: log.Event) -> None:
        agent = {"gen_ai.agent.name": event.source}
        match event:
            case log.RunStarted():
                self._open[event.path,] = self._start(event, "invoke_agent", event.source, agent)
            case log.TurnStarted():
                span = self._start(event, "turn", event.source, agent | {"magnb.turn": event.turn})
                self._open[event.path, event.source] = span
            case log.ModelCall():
                self._model_call(event)
            case log.Said(message=ToolCallRequestEvent(content=calls)):
                for call in calls:
                    tool = {"gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call.id}
                    span = self._start(event, "execute_tool", call.name, agent | tool)
                    self._open[event.path, event.source, call.id] = span
            case log.Said(message=ToolCallExecutionEvent(content=results)):
                for result in results:
                    self._end(event, event.source, result.call_id, failed=bool(result.is_error))
            case log.TurnEnded():
                self._end(event, event.source)
            case log.RunEnded():
                for path, *names in [key for key in self._open if key[0] == event.path and key[1:]]:
                    self._open.pop((path, *names)).end(_nanoseconds(event.time))  # Interrupted.
                if run := self._open.get((event.path,)):
                    run.set_attribute("magnb.outcome", event.outcome)
                self._end(event, failed=event.outcome == "error")

    def _model_call(self, call: log.ModelCall) -> None:
        attributes: dict[str, Any] = {
            "gen_ai.request.model": call.model,
            "gen_ai.agent.name": call.source,
            "magnb.purpose": call.purpose,
            "magnb.origin": call.origin,
        }
        if call.reply and (usage := call.reply.usage):
            attributes["gen_ai.usage.input_tokens"] = usage.prompt_tokens
            attributes["gen_ai.usage.output_tokens"] = usage.completion_tokens
        span = self._start(call, "chat", call.model, attributes, ago=call.seconds)
        if call.error is not None:
            span.set_status(self._trace.StatusCode.ERROR)
        span.end(_nanoseconds(call.time))

    def _start(
        self, event: log.Event, operation: str, name: str, attributes: Any, ago: float = 0
    ) -> Span:
        parent = self._parent(event)
        return self._tracer.start_span(
            f"{operation} {name}",
            context=None if parent is None else self._trace.set_span_in_context(parent),
            attributes={"gen_ai.operation.name": operation, **attributes},
            start_time=_nanoseconds(event.time - ago),
        )

    def _parent(self, event: log.Event) -> Span | None:
        """The turn that the event is part of, or else its run, or else those of an outer run."""
        path, speaker = event.path, event.source
        while True:
            span = self._open.get((path, speaker)) or self._open.get((path,))
            if span is not None or not path:
                return span
            path, speaker = path[:-1], path[-1]

    def _end(self, event: log.Event, *names: str, failed: bool = False) -> None:
        if (span := self._open.pop((event.path, *names), None)) is not None:
            if failed:
                span.set_status(self._trace.StatusCode.ERROR)
            span.end(_nanoseconds(event.time))


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1000) * 1_000_000

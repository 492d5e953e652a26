"""A member that takes its turns on a Dask worker.

The worker keeps nothing. Each turn sends it the member and its state, and brings back the new state
with the turn's log. Any worker can take the next turn, or take again one whose worker died.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from magnb.agents.cluster import Cluster, Letter, Post, pickled
from magnb.core.errors import ModelError, OneLineError
from magnb.core.events import EVENT_TYPES, Event, Notice, Said, TurnEnded, TurnStarted
from magnb.core.messages import BaseChatMessage, ModelClientStreamingChunkEvent, load_message
from magnb.core.profile import Profile
from magnb.core.questions import Answer, Question
from magnb.core.stateful import to_json
from magnb.runs.blocking import awaited
from magnb.runs.cancellation import CancellationToken
from magnb.runs.log import Run, current_run
from magnb.runs.participant import Finish, Participant, Say, Turn
from magnb.runs.people import NobodyToAskError, answering, ask_at_keyboard, current_answerer
from magnb.runs.run_file import dump_run, parse_run

_call_numbers = count(-1, -1)  # Each process numbers its own model calls from 1.


class OnWorker(Participant):
    """Stands in a team for `member`, an agent or a team, whose turns `client`'s workers take."""

    def __init__(self, member: Participant, client: Any) -> None:
        if not isinstance(member, Participant):
            raise TypeError(f"OnWorker takes an agent or a team, not {member!r}.")
        super().__init__(member.name, member.description)
        self.member = member
        self._cluster = Cluster(client)
        self._returned: bytes | None = None
        """The member as a worker last left it, with whatever it does not save as state."""

    async def take_turn(
        self, messages: Sequence[BaseChatMessage], turn: Turn, say: Say, token: CancellationToken
    ) -> None:
        run = current_run()
        if run is None or not self._cluster.in_use:
            await self.member.take_turn(messages, turn, say, token)
            return
        await run.relay.wanted()
        member, state = self._returned or pickled(self.member), await self.member.save_state()
        order = Order(
            member, state, list(messages), to_json(turn.save()), run.path, run.wants_deltas
        )
        reports: list[Report] = []
        try:
            listener = Listener(self.name, run, say)
            await self._cluster.run(partial(_take_turn, order), reports.append, listener.hear)
        finally:
            for report in reports:  # Also after a cancellation, so that the turn can go on later.
                await self._take_in(report, run, turn, say)
        if not turn.done:
            raise reports[0].error or OneLineError(f"{self.name} was cancelled on its worker.")

    async def _take_in(self, report: Report, run: Run, turn: Turn, say: Say) -> None:
        log = parse_run(report.log, "The worker's reply")
        spoken = {id(message) for message in log["messages"]}
        for event in log["events"]:
            if not isinstance(event, Said) or event.path != run.path:
                run.adopt(event)
            if isinstance(event, Said) and id(event.message) in spoken:
                say(event.message)
        await self.member.load_state(report.state)
        self._returned = report.member
        taken = Turn.load(report.turn)
        turn.said, turn.done = taken.said, taken.done

    async def _work(self, run: Run, task: list[BaseChatMessage]) -> Finish:
        run.emit(TurnStarted(source=self.name, turn=1))
        await self.take_turn(task, Turn(), run.say, run.relay.token)
        run.emit(TurnEnded(source=self.name, turn=1))
        return Finish(None)

    def shared(self, turn: Turn) -> list[BaseChatMessage]:
        return self.member.shared(turn)

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        return getattr(self.member, "produced_message_types", ())

    def describe(self) -> Profile:
        return self.member.describe()

    async def reset(self) -> None:
        await self.member.reset()
        self._returned = None

    async def on_team_paused(self, paused: bool) -> None:
        await self.member.on_team_paused(paused)

    async def _state(self) -> dict[str, Any]:
        return dict(await self.member.snapshot())

    async def load_state(self, state: Mapping[str, Any]) -> None:
        await self.member.load_state(state)


@dataclass
class Order:
    """All that a worker needs for one turn."""

    member: bytes
    state: Mapping[str, Any]
    messages: list[BaseChatMessage]
    turn: Mapping[str, Any] | None
    path: tuple[str, ...]
    wants_deltas: bool


@dataclass(repr=False)
class Report:
    """All that came of one turn."""

    member: bytes
    state: Mapping[str, Any]
    turn: Mapping[str, Any] | None
    log: dict[str, Any]
    error: Exception | None


class Listener:
    """Deals with what a worker sends during a turn. None of it is part of the turn's result."""

    def __init__(self, name: str, run: Run, say: Say) -> None:
        self._name, self._run, self._say = name, run, say
        self._starts = 0
        self._calls: dict[int, int] = defaultdict(lambda: next(_call_numbers))

    async def hear(self, letter: Letter) -> Letter | None:
        match letter:
            case {"started": _}:
                self._starts += 1
                self._calls.clear()
                if self._starts > 1:
                    text = "A worker was lost, so this turn began again. Its usage was lost too."
                    self._run.emit(Notice(source=self._name, text=text))
            case {"event": event}:
                if "call" in event:
                    event["call"] = self._calls[event["call"]]
                self._run.emit(EVENT_TYPES[event["type"]].model_validate(event))
            case {"chunk": chunk}:
                self._say(load_message(chunk))
            case {"question": question}:
                answerer = current_answerer.get() or ask_at_keyboard
                reply = await awaited(answerer(Question.model_validate(question)))
                return {"reply": to_json(reply), "to": letter["id"]}
        return None


async def _take_turn(order: Order, post: Post) -> Report:
    """The worker's side: take the turn inside a run that stands for the caller's."""
    import cloudpickle

    member: Participant = cloudpickle.loads(order.member)
    await member.load_state(order.state)
    run, turn = Run(member), Turn.load(order.turn)
    run.path, run.wants_deltas = order.path, order.wants_deltas

    def pass_on(event: Event) -> None:
        if event.transient:
            post.outbox.append({"event": to_json(event)})

    async def ask_caller(question: Question) -> Any:
        reply = (await post.ask({"question": to_json(question)}))["reply"]
        return Answer.model_validate(reply) if isinstance(reply, dict) else reply

    async def work() -> None:
        run.enter()
        with answering(ask_caller):
            await member.take_turn(order.messages, turn, run.say, run.relay.token)

    run.watchers.append(pass_on)
    error = None
    try:
        with suppress(asyncio.CancelledError):
            async with aclosing(run.relay.stream(work)) as stream:
                async for item in stream:
                    if isinstance(item, ModelClientStreamingChunkEvent):
                        post.outbox.append({"chunk": item.dump()})
    except Exception as failure:
        error = _portable(failure, member.name)
    log = dump_run(run.messages, None, run.events)
    return Report(pickled(member), await member.save_state(), to_json(turn.save()), log, error)


def _portable(error: Exception, name: str) -> Exception:
    """Only the error's text travels: the error itself may hold a request, and that a key."""
    for kind in (ModelError, NobodyToAskError):
        if isinstance(error, kind):
            return kind(str(error))
    return OneLineError(f"{name} failed on its worker with {type(error).__name__}: {error}")

"""Magentic-One (Fourney et al., 2024): an orchestrator leads the team with two ledgers.

The outer loop writes the *task ledger*: the facts and a plan. The inner loop fills in a *progress
ledger* before each turn, and so chooses who speaks. When the inner loop stalls too often, the outer
loop runs again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from magnb.core.events import FactsGathered, Planned, ProgressJudged, ReplanStarted
from magnb.core.ledgers import ProgressLedger, TaskLedger
from magnb.core.llm import text_of
from magnb.core.messages import (
    BaseChatMessage,
    BaseMessage,
    MultiModalMessage,
    TextMessage,
    load_chat_message,
)
from magnb.core.questions import Question
from magnb.core.state import MagenticOneOrchestratorState
from magnb.core.text import fill
from magnb.models.asking import require_model
from magnb.models.client import ChatCompletionClient
from magnb.prompts import PLAN_FEEDBACK, MagenticOnePrompts
from magnb.runs.log import Run, emit
from magnb.runs.participant import Finish, Participant
from magnb.runs.people import ask_person
from magnb.teams.base import BaseGroupChat
from magnb.teams.decision import Decision, Speak
from magnb.teams.magentic_one.compact import CompactPlanner
from magnb.teams.magentic_one.planner import Planner, user


class MagenticOneGroupChat(BaseGroupChat):
    """A team led by the Magentic-One orchestrator.

    Args:
        participants: Agents or teams. The orchestrator knows them by description and tools.
        model_client: The orchestrator's model.
        max_turns: The most member turns in one run.
        max_stalls: The stall count at which the orchestrator replans.
        max_replans: How often it may replan before it gives up.
        max_json_retries: How many attempts it has at each progress ledger.
        review_plan: Whether a person approves, edits or comments on each plan.
        **options: Those of every team, such as `termination_condition`; and any of the seven
            prompts in `MagenticOnePrompts`, with `_prompt` added, as in `final_answer_prompt`.
    """

    kind = "magentic-one"
    manager_name = "MagenticOneOrchestrator"
    state_type = MagenticOneOrchestratorState
    state: MagenticOneOrchestratorState

    def __init__(
        self,
        participants: Sequence[Participant],
        model_client: ChatCompletionClient,
        *,
        max_turns: int | None = 20,
        max_stalls: int = 3,
        max_replans: int = 3,
        max_json_retries: int = 10,
        review_plan: bool = False,
        **options: Any,
    ) -> None:
        given = {f.name: options.pop(f"{f.name}_prompt", None) for f in fields(MagenticOnePrompts)}
        super().__init__(participants, max_turns=max_turns, **options)
        if max_stalls < 1 or max_json_retries < 1 or max_replans < 0:
            raise ValueError("max_stalls and max_json_retries start at 1, and max_replans at 0.")
        self.model_client = require_model(model_client)
        self.prompts = MagenticOnePrompts(**{name: text for name, text in given.items() if text})
        self.max_stalls = max_stalls
        self.max_replans = max_replans
        self.max_json_retries = max_json_retries
        self.review_plan = review_plan

    @property
    def planner(self) -> Planner:
        is_small = self.model_client.acting.model_info.get("guided_ledger")
        if is_small and self.prompts.progress_ledger == MagenticOnePrompts.progress_ledger:
            return CompactPlanner(self)
        return Planner(self)

    # The inner loop. The team's own loop calls this before every turn.

    async def select_speaker(self, thread: Sequence[BaseMessage]) -> Speak | Finish:
        state, planner = self.state, self.planner
        while True:
            await self._write_task_ledger()
            state.answer = None
            ledger = await planner.progress()
            self._count_stalls(ledger, planner.computed_fields)
            if ledger.is_request_satisfied.answer:
                return Finish(ledger.is_request_satisfied.reason or "The request is satisfied.")
            if state.n_stalls < self.max_stalls:
                if state.answer is not None:  # The model says that the task cannot be done.
                    return Finish(f"{state.answer} The task is unfinished.", "unfinished")
                return Speak(
                    ledger.next_speaker.answer,
                    reason=ledger.next_speaker.reason,
                    instruction=ledger.instruction_or_question.answer,
                    instruction_metadata=planner.instruction_metadata,
                )
            if finish := self._start_replan(ledger):
                return finish

    def _start_replan(self, ledger: ProgressLedger) -> Finish | None:
        """Return to the outer loop, or finish if `max_replans` is reached."""
        state = self.state
        state.n_stalls, state.stage, state.cause = 0, "facts", "replan"
        if state.n_replans >= self.max_replans:
            state.n_replans = 0  # Whoever runs the team again grants it as many more.
            reason = f"The team is still stuck after max_replans={self.max_replans} replans."
            return Finish(f"{reason} The task is unfinished.", "unfinished")
        state.n_replans += 1
        why = ledger.is_in_loop if ledger.is_in_loop.answer else ledger.is_progress_being_made
        emit(ReplanStarted(source=self.manager_name, number=state.n_replans, reason=why.reason))
        return None

    def on_turn(self, turns: Mapping[str, Sequence[BaseMessage]]) -> None:
        for messages in turns.values():
            self.planner.record_turn(messages)

    def _count_stalls(self, ledger: ProgressLedger, computed_fields: Sequence[str]) -> None:
        """A bad round adds one stall, and a good round takes one off."""
        state = self.state
        state.n_rounds += 1
        state.n_stalls = state.n_stalls + 1 if ledger.stalled else max(0, state.n_stalls - 1)
        emit(
            ProgressJudged(
                source=self.manager_name,
                round=state.n_rounds,
                ledger=ledger,
                stalls=state.n_stalls,
                max_stalls=self.max_stalls,
                computed_fields=list(computed_fields),
            )
        )

    # The outer loop. Its stages are saved, so an interruption repeats no finished model call.

    async def _write_task_ledger(self) -> None:
        state, planner = self.state, self.planner
        if state.stage == "facts":
            state.facts = await planner.facts()
            emit(FactsGathered(source=self.manager_name, facts=state.facts))
            state.stage = "plan"
        if state.stage == "plan":
            given, state.given_plan = state.given_plan, None
            self._adopt(given or await planner.plan(), "edit" if given else state.cause)
            state.stage = "announce"
        if state.stage == "announce":
            if self.review_plan:
                await self._review()
            if state.cause == "replan":  # A clean slate, so that nobody walks the same dead end.
                for seat in self.seats.values():
                    await seat.reset()
                state.message_thread = []
            text, metadata = planner.format_task_ledger()
            self.announce(text, "ledger", metadata)
            for saved in state.attachments:
                self.broadcast(load_chat_message(saved))
            state.stage = "work"

    async def _review(self) -> None:
        while True:
            question = Question(
                kind="plan",
                source=self.manager_name,
                prompt="Shall the team follow this plan?",
                subject=self.state.plan,
            )
            answer = await ask_person(question)
            if answer.action == "approve":
                return None
            if answer.action == "edit":
                return self._adopt(answer.text, "edit")
            planner, comment = self.planner, user(fill(PLAN_FEEDBACK, feedback=answer.text))
            self._adopt(await planner.plan(planner.own(self.state.plan), comment), "feedback")

    def _adopt(self, plan: str, cause: Any) -> None:
        self.state.plan = plan
        if cause != "continued":
            self.state.is_plan_from_user = cause in ("edit", "feedback")
        ledger = TaskLedger(task=self.state.task, facts=self.state.facts, plan=plan)
        emit(Planned(source=self.manager_name, ledger=ledger, cause=cause))

    def set_plan(self, plan: str) -> None:
        """Replace the plan. The team hears of it before its next turn."""
        self.state.given_plan, self.state.pending_speakers = plan, []
        if self.state.stage == "work":
            self.state.cause = "edit"
        if self.state.stage != "facts":
            self.state.stage = "plan"

    # How a run begins and ends.

    def on_task(self, task: Sequence[BaseChatMessage]) -> Sequence[BaseMessage]:
        """Start new ledgers. The thread stays, so a follow-up task can see the earlier work."""
        self.state = MagenticOneOrchestratorState(
            message_thread=self.state.message_thread,
            task="\n\n".join(map(_as_task, task)),
            attachments=[m.dump() for m in task if isinstance(m, MultiModalMessage)],
            stage="facts",
        )
        return []  # Members hear the task in the ledger, and it does not count as a message.

    async def _work(self, run: Run, task: list[BaseChatMessage]) -> Finish:
        if not task and not self.state.task:
            raise ValueError("This Magentic-One team has no task to carry on with. Give it one.")
        if not task and self.state.stage in ("announce", "work"):
            self._adopt(self.state.plan, "continued")
        return await super()._work(run, task)

    async def obey(self, name: str) -> Decision:
        await self._write_task_ledger()
        return await super().obey(name)

    def turn_limit_reason(self) -> str:
        return f"Max rounds reached. The task is unfinished after max_turns={self.max_turns} turns."

    async def conclude(self, finish: Finish) -> Finish:
        if finish.outcome == "stopped":  # The user's condition has ended the run on its own terms.
            return finish
        unfinished = finish.reason if finish.outcome == "unfinished" else None
        text, metadata = await self.planner.final_answer(unfinished)
        answer = TextMessage(source=self.manager_name, content=text, metadata=metadata)
        self.say(answer, "answer")
        # Whoever runs the team again may have repaired a tool, so failed calls are allowed again.
        self.state.steps = [step for step in self.state.steps if not step.failed]
        self.state.answer = None
        if unfinished is None:  # Otherwise the work may go on, as if it had never stopped.
            self.broadcast(answer)
        return finish


def _as_task(message: BaseChatMessage) -> str:
    """A task's text. For a team inside another, that includes who said what."""
    if message.source == "user":
        return message.to_model_text()
    return "\n\n".join(
        f"{getattr(part, 'source', 'tool')}: {text_of(part)}"
        for part in message.to_model_messages()
    )

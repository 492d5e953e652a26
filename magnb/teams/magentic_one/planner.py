"""The orchestrator's model calls: facts, plan, progress ledger and final answer."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from magnb import prompts
from magnb.core.ledgers import ProgressLedger
from magnb.core.llm import AssistantMessage, LLMMessage, SystemMessage, UserMessage
from magnb.core.messages import BaseChatMessage, BaseMessage, load_chat_message
from magnb.core.text import fill
from magnb.models.asking import ask_text, ask_until_valid
from magnb.teams.magentic_one.ledger_reading import ledger_format, read_ledger

if TYPE_CHECKING:
    from magnb.teams.magentic_one.team import MagenticOneGroupChat


class Planner:
    """Reads the team's state, and asks the model.

    Every request is `conversation()` and then a question. The conversation only grows at its end,
    so a server's prefix cache has to read just the newest turn.
    """

    computed_fields: tuple[str, ...] = ()
    """The progress ledger's fields that code fills in, and not the model."""

    def __init__(self, team: MagenticOneGroupChat) -> None:
        self.team = team
        self.instruction_metadata: dict[str, str] = {}
        """The metadata for the instruction of the latest progress ledger."""

    async def facts(self) -> str:
        return await self.ask("facts", self._facts_request())

    async def plan(self, *feedback: LLMMessage) -> str:
        """Write the plan. `feedback` is an earlier draft and a person's comment on it."""
        return await self.ask("plan", [*self._plan_request(), *feedback])

    def format_task_ledger(self) -> tuple[str, dict[str, str]]:
        """Return the text and the metadata of the message that announces the task ledger."""
        return self.fill(self.team.prompts.task_ledger_full), {}

    async def progress(self) -> ProgressLedger:
        request = [*self.conversation(), user(prompts.LEDGER_REQUEST)]
        return await self.ask_json(
            "progress", request, self._json_output(), lambda t: read_ledger(t, self.team.names)
        )

    def record_turn(self, messages: Sequence[BaseMessage]) -> None:
        """Take note of a member's turn, which is now at the end of the thread."""

    async def ask_json[T](
        self, purpose: str, question: list[LLMMessage], json_output: Any, parse: Callable[[str], T]
    ) -> T:
        """Ask for a ledger until `parse` accepts the reply."""
        return await ask_until_valid(
            self.team.model_client,
            question,
            parse,
            subject="task ledger" if purpose == "plan" else "progress ledger",
            max_attempts=self.team.max_json_retries,
            source=self.team.manager_name,
            purpose=purpose,
            json_output=json_output,
        )

    async def final_answer(self, unfinished: str | None) -> tuple[str, dict[str, str]]:
        """The answer and its metadata. `unfinished` is why the team gave up, if it did."""
        prompt = self.fill(self.team.prompts.final_answer)
        if unfinished is not None:
            prompt += "\n\n" + fill(prompts.UNFINISHED, reason=unfinished)
        return await self.ask("answer", [*self.conversation(), user(prompt)]), {}

    def conversation(self) -> list[LLMMessage]:
        """The orchestrator's standing instructions, and all that the team has said."""
        instructions = SystemMessage(content=self.fill(self.team.prompts.progress_ledger))
        return [instructions, *self.history()]

    def history(self) -> list[LLMMessage]:
        """The chat messages of the thread. Tool calls are a member's own business."""
        return [
            self.own(message.to_model_text())
            if message.source == self.team.manager_name
            else message.to_model_message()
            for message in self.team.state.message_thread
            if isinstance(message, BaseChatMessage)
        ]

    def _facts_request(self) -> list[LLMMessage]:
        state, texts = self.team.state, self.team.prompts
        earlier = self.conversation() if state.message_thread else []
        if state.cause == "replan":
            return [*earlier, user(self.fill(texts.task_ledger_facts_update))]
        pictures = [load_chat_message(saved).to_model_message() for saved in state.attachments]
        return [*earlier, *pictures, user(self.fill(texts.task_ledger_facts))]

    def _plan_request(self) -> list[LLMMessage]:
        state, texts = self.team.state, self.team.prompts
        if state.cause == "replan":
            notes, question = self.conversation(), texts.task_ledger_plan_update
            notes.append(user(prompts.NOTES_REQUEST))
        else:
            notes, question = self._facts_request(), texts.task_ledger_plan
        return [*notes, self.own(state.facts), user(self.fill(question))]

    def _json_output(self) -> Any:
        """The strictest form of JSON that the model offers: a schema, JSON mode, or none."""
        info = self.team.model_client.acting.model_info
        if info.get("structured_output"):
            return ledger_format(self.team.names)
        return True if info.get("json_output") else None

    def fill(self, prompt: str) -> str:
        state = self.team.state
        return fill(
            prompt,
            task=state.task,
            facts=state.facts,
            plan=state.plan,
            team=self.team.roles(),
            names=", ".join(self.team.names),
        )

    def own(self, text: str) -> AssistantMessage:
        return _assistant(text, self.team.manager_name)

    async def ask(self, purpose: str, request: list[LLMMessage], **arguments: Any) -> str:
        model, source = self.team.model_client, self.team.manager_name
        return await ask_text(model, request, source=source, purpose=purpose, **arguments)


@lru_cache(maxsize=1024)
def _assistant(text: str, source: str) -> AssistantMessage:
    # Cached so that each round's request is mostly the same objects, which are encoded only once.
    return AssistantMessage(content=text, source=source)


def user(text: str) -> UserMessage:
    return UserMessage(content=text, source="user")

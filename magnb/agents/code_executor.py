"""The agent that runs code: its teammates' code or, given a model, its own."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from magnb import prompts
from magnb.agents.base import Response, StreamingAgent
from magnb.agents.code_approval import ApprovalFunc, refusal_of
from magnb.core.contents import CodeBlock, CodeResult
from magnb.core.llm import LLMMessage, RequestUsage, SystemMessage, UserMessage
from magnb.core.messages import (
    BaseChatMessage,
    BaseMessage,
    CodeExecutionEvent,
    CodeGenerationEvent,
    ModelClientStreamingChunkEvent,
    TextMessage,
    ThoughtEvent,
    new_id,
)
from magnb.core.profile import Profile
from magnb.core.state import BaseState
from magnb.core.text import fill, json_objects
from magnb.models.asking import ask, ask_text, require_model, text_reply
from magnb.models.client import ChatCompletionClient
from magnb.models.context import ChatCompletionContext, UnboundedChatCompletionContext
from magnb.runs.cancellation import CancellationToken
from magnb.runs.participant import Say, all_or_nothing
from magnb.tools.code.base import CodeExecutor, report_of
from magnb.tools.code.blocks import code_blocks_in
from magnb.tools.outputs import show


class RetryDecision(BaseModel):
    reason: str
    retry: bool


class _Progress(BaseModel):
    """How far a turn has got, so that code that has run is not run again after an interruption."""

    model_config = ConfigDict(defer_build=True)

    heard: list[str] = Field(default_factory=list)
    step: Literal["write", "run", "decide", "report"] = "write"
    attempt: int = 0
    blocks: list[CodeBlock] = Field(default_factory=list)


class CodeExecutorAgentState(BaseState):
    type: str = "CodeExecutorAgentState"
    llm_context: Mapping[str, Any] = Field(default_factory=lambda: {"messages": []})
    unfinished_turn: _Progress | None = None


class CodeExecutorAgent(StreamingAgent):
    """Without a model, a terminal: it runs the code blocks that it hears, and reports the output.

    With a model, it writes code, runs it, tries again if it may, and words the result.

    Args:
        name: How teammates know it.
        code_executor: Where the code runs.
        model_client: Its model, if it is to write code itself.
        model_context: How much of its history the model is shown. By default, all.
        model_client_stream: Whether to yield its replies piece by piece.
        max_retries_on_error: How many times its model may correct failed code in one turn.
        description: What it is good at.
        system_message: Its model's standing instructions, or None.
        sources: Whose code a terminal runs. By default, anybody's.
        supported_languages: Which blocks it runs. By default, python and sh.
        approval_func: Judges all code before it runs. Without one, a person is asked about any
            code that would run outside a sandbox.
    """

    def __init__(
        self,
        name: str,
        code_executor: CodeExecutor,
        *,
        model_client: ChatCompletionClient | None = None,
        model_context: ChatCompletionContext | None = None,
        model_client_stream: bool = False,
        max_retries_on_error: int = 0,
        description: str | None = None,
        system_message: str | None = prompts.CODE_RUNNER,
        sources: Sequence[str] | None = None,
        supported_languages: Sequence[str] | None = None,
        approval_func: ApprovalFunc | None = None,
    ) -> None:
        usual = prompts.CODE_RUNNER_DESCRIPTION if model_client else prompts.TERMINAL_DESCRIPTION
        super().__init__(name, description or usual)
        if not isinstance(code_executor, CodeExecutor):
            raise TypeError(
                f"code_executor must be one such as JupyterCodeExecutor(), not {code_executor!r}."
            )
        if max_retries_on_error < 0 or (max_retries_on_error and model_client is None):
            raise ValueError("max_retries_on_error must be 0 or, with a model_client, more.")
        self.code_executor = code_executor
        self.model_client = None if model_client is None else require_model(model_client)
        self.model_context = (
            UnboundedChatCompletionContext() if model_context is None else model_context
        )
        self._streams = model_client_stream
        self._max_retries = max_retries_on_error
        self._system = [] if system_message is None else [SystemMessage(content=system_message)]
        self._sources = [sources] if isinstance(sources, str) else sources
        self._languages = list(supported_languages or ("python", "sh"))
        self._approval_func = approval_func
        self._progress: _Progress | None = None

    async def respond(
        self, messages: Sequence[BaseChatMessage], say: Say, token: CancellationToken
    ) -> Response:
        if self.model_client is None:
            result = await self._run_what_was_said(messages, say, token)
            metadata = {"exit_code": str(result.exit_code)} if result.exit_code else {}
            reply = TextMessage(source=self.name, content=result.output, metadata=metadata)
            return Response(chat_message=reply)
        inner: list[BaseMessage] = []

        def report(message: BaseMessage) -> None:
            say(message)
            if not isinstance(message, ModelClientStreamingChunkEvent):
                inner.append(message)

        message = await self._write_and_run(await self._listen(messages), report, token)
        self._progress = None
        return Response(chat_message=message, inner_messages=inner)

    async def _run_what_was_said(
        self, messages: Sequence[BaseChatMessage], say: Say, token: CancellationToken
    ) -> CodeResult:
        blocks = [
            block
            for message in messages
            if isinstance(message, TextMessage)
            and (self._sources is None or message.source in self._sources)
            for block in code_blocks_in(message.content, self._languages)
        ]
        if not blocks:
            authors = " or ".join(self._sources or ["Somebody"])
            languages = " or ".join(self._languages)
            return CodeResult(1, fill(prompts.NO_CODE, authors=authors, languages=languages))
        context: list[LLMMessage] = [message.to_model_message() for message in messages]
        return await self._execute(blocks, context, 0, say, token)

    async def _listen(self, messages: Sequence[BaseChatMessage]) -> _Progress:
        heard = self._progress.heard if self._progress else []
        news = [message for message in messages if message.id not in heard]
        if self._progress is None or news:
            for message in news:
                for part in message.to_model_messages():
                    await self.model_context.add_message(part)
            self._progress = _Progress(heard=[*heard, *(message.id for message in news)])
        return self._progress

    async def _write_and_run(
        self, progress: _Progress, say: Say, token: CancellationToken
    ) -> TextMessage:
        while progress.step != "report":
            if progress.step == "write":
                reply = await self._ask("reply", say)
                progress.blocks = code_blocks_in(reply.content, self._languages)
                if not progress.blocks:
                    return reply
                self._announce(reply.content, progress, say, reply.models_usage)
                progress.step = "run"
            elif progress.step == "run":
                await self._run_own_code(progress, say, token)
            else:
                await self._decide_on_retry(progress, say)
        return await self._ask("reflection", say)

    async def _run_own_code(self, progress: _Progress, say: Say, token: CancellationToken) -> None:
        context = await self.model_context.get_messages()
        result = await self._execute(progress.blocks, context, progress.attempt, say, token)
        await self.model_context.add_message(UserMessage(content=result.output, source=self.name))
        say(CodeExecutionEvent(source=self.name, retry_attempt=progress.attempt, result=result))
        may_retry = result.exit_code != 0 and progress.attempt < self._max_retries
        progress.step, progress.blocks = "decide" if may_retry else "report", []

    async def _decide_on_retry(self, progress: _Progress, say: Say) -> None:
        question = UserMessage(content=prompts.CODE_RETRY, source=self.name)
        reply = await ask_text(
            require_model(self.model_client),
            [*self._system, *await self.model_context.get_messages(), question],
            source=self.name,
            purpose="reflection",
            json_output=RetryDecision,
        )
        decision = next(json_objects(reply), {})
        if str(decision.get("retry")).lower() == "false":
            progress.step = "report"
            return
        self._announce(f"Trying again. {decision.get('reason', '')}".strip(), progress, say)
        progress.step, progress.attempt = "write", progress.attempt + 1

    def _announce(
        self, text: str, progress: _Progress, say: Say, usage: RequestUsage | None = None
    ) -> None:
        event = CodeGenerationEvent(
            source=self.name,
            retry_attempt=progress.attempt,
            content=text,
            code_blocks=progress.blocks,
            models_usage=usage,
        )
        say(event)

    async def _ask(self, purpose: str, say: Say) -> TextMessage:
        message_id = new_id()

        def on_text(text: str) -> None:
            chunk = ModelClientStreamingChunkEvent
            say(chunk(source=self.name, content=text, full_message_id=message_id))

        reply = await ask(
            require_model(self.model_client),
            [*self._system, *await self.model_context.get_messages()],
            source=self.name,
            purpose=purpose,
            on_text=on_text if self._streams else None,
        )
        text = text_reply(reply)
        if reply.thought:
            say(ThoughtEvent(source=self.name, content=reply.thought))
        await self.model_context.add_message(reply.to_message(self.name))
        return TextMessage(id=message_id, source=self.name, content=text, models_usage=reply.usage)

    async def _execute(
        self,
        blocks: list[CodeBlock],
        context: list[LLMMessage],
        attempt: int,
        say: Say,
        token: CancellationToken,
    ) -> CodeResult:
        executor = self.code_executor
        refusal = await refusal_of(blocks, context, self.name, executor, self._approval_func)
        if refusal is not None:
            return CodeResult(1, refusal)
        try:
            result = await executor.execute_code_blocks(blocks, token)
        except asyncio.CancelledError as cancel:
            if cancel.args and isinstance(cancel.args[0], CodeResult):
                partial = self._shown(cancel.args[0])
                say(CodeExecutionEvent(source=self.name, retry_attempt=attempt, result=partial))
            raise
        return self._shown(result)

    def _shown(self, result: CodeResult) -> CodeResult:
        """Show people a result's plots and tables, and return the part that is for models."""
        show(getattr(result, "media", ()), self.name)
        return CodeResult(result.exit_code, report_of(result))

    def describe(self) -> Profile:
        if (model := self.model_client) is None:
            return super().describe()
        system = self._system[0].content if self._system else None
        profile = super().describe()
        return profile.replace(model=model.model, origin=model.origin, system_message=system)

    def _earlier_messages(self) -> int:
        return len(self.model_context)

    async def on_reset(self, cancellation_token: CancellationToken | None = None) -> None:
        """Forget the conversation. Files and variables stay, as others may share the executor."""
        await self.model_context.clear()
        self._progress = None

    async def close(self) -> None:
        await self.code_executor.stop()

    async def _state(self) -> dict[str, Any]:
        state = await super()._state()
        if self.model_client is not None:
            state["type"] = "CodeExecutorAgentState"
            state["llm_context"] = await self.model_context.snapshot()
        if self._progress:
            state["unfinished_turn"] = self._progress.model_dump(mode="json")
        return state

    @all_or_nothing
    async def load_state(self, state: Mapping[str, Any]) -> None:
        # AutoGen saves nothing for this agent, and neither does a terminal.
        empty = BaseState.read(state).type == "BaseState"
        saved = CodeExecutorAgentState() if empty else CodeExecutorAgentState.read(state)
        await self.model_context.load_state(saved.llm_context)
        self._progress = saved.unfinished_turn

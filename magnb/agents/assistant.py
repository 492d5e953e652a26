"""The agent that has a model and, perhaps, tools."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from magnb import prompts
from magnb.agents import structured
from magnb.agents.base import Response, StreamingAgent
from magnb.agents.exchanges import Formatter, Progress, handoff_message, summary_message
from magnb.agents.handoff import Handoff
from magnb.agents.toolbox import Toolbox, current_say, result_of
from magnb.core.llm import (
    CreateResult,
    FunctionCall,
    FunctionExecutionResultMessage,
    SystemMessage,
    ToolSchema,
)
from magnb.core.messages import (
    BaseChatMessage,
    BaseMessage,
    HandoffMessage,
    MemoryQueryEvent,
    ModelClientStreamingChunkEvent,
    TextMessage,
    ThoughtEvent,
    ToolCallExecutionEvent,
    ToolCallRequestEvent,
    ToolCallSummaryMessage,
    new_id,
)
from magnb.core.profile import Profile
from magnb.core.state import AssistantAgentState
from magnb.models.asking import ask, require_model
from magnb.models.client import ChatCompletionClient
from magnb.models.context import ChatCompletionContext, UnboundedChatCompletionContext
from magnb.models.memory import Memory
from magnb.runs.cancellation import CancellationToken
from magnb.runs.log import setting
from magnb.runs.participant import Say, all_or_nothing
from magnb.tools.base import Tool
from magnb.tools.outputs import output_limit
from magnb.tools.workbench import StaticWorkbench, Workbench


class AssistantAgent(StreamingAgent):
    """Asks its model, runs the tools that the model calls, and reports to the team.

    Args:
        name: How teammates know it. A Python identifier.
        model_client: Its model.
        tools: Typed functions or `Tool`s.
        workbench: Further sets of tools, such as an MCP server's.
        handoffs: Those to whom it may pass the conversation, in a `Swarm`.
        model_context: How much of its history the model is shown. By default, all.
        description: What it is good at. Selectors and orchestrators choose by this.
        system_message: Its standing instructions, or None.
        model_client_stream: Whether to yield its replies piece by piece.
        reflect_on_tool_use: Whether the model words the tools' results, at the cost of a call.
        max_tool_iterations: How many rounds of tool calls one turn may have.
        tool_call_summary_format: How results are reported without reflection. It may use
            `{tool_name}`, `{arguments}`, `{result}` and `{is_error}`.
        tool_call_summary_formatter: A function that does the same.
        output_content_type: A pydantic model that its replies must be.
        output_content_type_format: How such a reply is shown as text.
        memory: What it is reminded of at each turn.
        metadata: Anything of yours. It is not sent anywhere.
        require_approval: True, or the names of the tools whose calls a person must approve.
        max_tool_output: How many characters of a tool's result the model is given. By default
            20,000, or fewer for a model with a small window.
    """

    def __init__(
        self,
        name: str,
        model_client: ChatCompletionClient,
        *,
        tools: Sequence[Tool | Callable[..., Any]] | None = None,
        workbench: Workbench | Sequence[Workbench] | None = None,
        handoffs: Sequence[Handoff | str] | None = None,
        model_context: ChatCompletionContext | None = None,
        description: str = "An assistant that can use tools.",
        system_message: str | None = prompts.ASSISTANT,
        model_client_stream: bool = False,
        reflect_on_tool_use: bool | None = None,
        max_tool_iterations: int = 1,
        tool_call_summary_format: str = "{result}",
        tool_call_summary_formatter: Formatter | None = None,
        output_content_type: type[BaseModel] | None = None,
        output_content_type_format: str | None = None,
        memory: Sequence[Memory] | None = None,
        metadata: Mapping[str, str] | None = None,
        require_approval: bool | Collection[str] = False,
        max_tool_output: int | None = None,
    ) -> None:
        super().__init__(name, description)
        if max_tool_iterations < 1:
            raise ValueError(f"max_tool_iterations must be at least 1, not {max_tool_iterations}.")
        info = require_model(model_client).model_info
        if (tools or workbench or handoffs) and not (
            info.get("function_calling", True) or info.get("constrained_tools")
        ):
            raise ValueError(
                f"{model_client.model} is marked as unable to call functions. "
                "Give it model_info={'constrained_tools': True} to use tools all the same."
            )
        workbenches = [workbench] if isinstance(workbench, Workbench) else list(workbench or ())
        if tools:
            workbenches.insert(0, StaticWorkbench(tools))
        if isinstance(require_approval, str):
            require_approval = [require_approval]
        self.model_client = model_client
        self.model_context = model_context or UnboundedChatCompletionContext()
        self.metadata = dict(metadata or {})
        limit = max_tool_output or output_limit(info.get("context_tokens"))
        self._toolbox = Toolbox(name, workbenches, _listed(handoffs), require_approval, limit)
        self._system = [] if system_message is None else [SystemMessage(content=system_message)]
        self._streams = model_client_stream
        self._reflects = (
            output_content_type is not None if reflect_on_tool_use is None else reflect_on_tool_use
        )
        self._max_tool_rounds = max_tool_iterations
        self._summary_wording = tool_call_summary_formatter or tool_call_summary_format
        self._output_type = output_content_type
        self._output_format = output_content_type_format
        self._memories: list[Memory] = _listed(memory)
        self._progress: Progress | None = None
        if output_content_type is not None:
            structured.message_type(output_content_type)  # Makes saved replies loadable.

    async def respond(
        self, messages: Sequence[BaseChatMessage], say: Say, token: CancellationToken
    ) -> Response:
        inner: list[BaseMessage] = []

        def report(message: BaseMessage) -> None:
            say(message)
            if not isinstance(message, ModelClientStreamingChunkEvent):
                inner.append(message)

        progress = await self._listen(messages, report)
        message = await self._reply(progress, self._get_delegated_call(messages), report, token)
        self._progress = None
        return Response(chat_message=message, inner_messages=inner)

    async def _listen(self, messages: Sequence[BaseChatMessage], say: Say) -> Progress:
        """Take in the messages, except any that were taken in before an interruption."""
        heard = self._progress.heard if self._progress else []
        news = [message for message in messages if message.id not in heard]
        if self._progress and not news:
            return self._progress
        for message in news:
            for part in message.to_model_messages():
                await self.model_context.add_message(part)
        self._progress = Progress(heard=[*heard, *(message.id for message in news)])
        for memory in self._memories:
            recalled = await memory.update_context(self.model_context)
            if recalled and recalled.memories.results:
                say(MemoryQueryEvent(source=self.name, content=recalled.memories.results))
        return self._progress

    def _get_delegated_call(self, messages: Sequence[BaseChatMessage]) -> FunctionCall | None:
        """The tool call that a compact ledger's instruction spells out for this agent.

        A small model could only copy that call, or miscopy it, so it is not asked.
        """
        metadata = messages[-1].metadata if messages else {}
        is_small = self.model_client.acting.model_info.get("guided_ledger")
        if not is_small or "led_team" not in metadata or metadata.get("member") != self.name:
            return None
        call_id = f"call_{len(self.model_context)}"
        return FunctionCall(id=call_id, name=metadata["tool"], arguments=metadata["arguments"])

    async def _reply(
        self, progress: Progress, call: FunctionCall | None, say: Say, token: CancellationToken
    ) -> BaseChatMessage:
        if call and not progress.tool_rounds:
            reply = CreateResult(content=[call], finish_reason="function_calls")
            await self._use_tools(reply, [call], progress, say, token)
        while progress.tool_rounds < self._max_tool_rounds:
            reply, message_id = await self._ask("reply", "auto", say)
            if isinstance(reply.content, str):
                return await self._text_message(reply, message_id)
            await self._use_tools(reply, reply.content, progress, say, token)
            if handoff := self._toolbox.handoff_in(reply.content):
                said, names = reply.to_message(self.name), self._toolbox.handoffs
                return handoff_message(handoff, said, progress.last_round, names)
        if self._reflects:
            reply, message_id = await self._ask("reflection", "none", say)
            if isinstance(reply.content, str):  # Some models call tools even when told not to.
                return await self._text_message(reply, message_id)
        return summary_message(self.name, progress.last_round, self._summary_wording)

    async def _ask(self, purpose: str, tool_choice: str, say: Say) -> tuple[CreateResult, str]:
        message_id = new_id()

        def on_text(text: str) -> None:
            chunk = ModelClientStreamingChunkEvent
            say(chunk(source=self.name, content=text, full_message_id=message_id))

        reply = await ask(
            self.model_client,
            [*self._system, *await self.model_context.get_messages()],
            source=self.name,
            purpose=purpose,
            on_text=on_text if self._streams else None,
            tools=await self._toolbox.offer(),
            tool_choice=tool_choice,
            json_output=self._output_type,
        )
        if reply.thought:
            say(ThoughtEvent(source=self.name, content=reply.thought))
        return reply, message_id

    async def _use_tools(
        self,
        reply: CreateResult,
        calls: list[FunctionCall],
        progress: Progress,
        say: Say,
        token: CancellationToken,
    ) -> None:
        say(ToolCallRequestEvent(source=self.name, content=calls, models_usage=reply.usage))
        finished = [progress.salvage(call) for call in calls]
        try:
            with setting(current_say, say):
                await self._toolbox.run(calls, finished, token)
        finally:
            # However the round ends, every call is answered: servers reject a history that has
            # an open one.
            pairs = list(zip(calls, finished, strict=True))
            results = [
                done or result_of(call, prompts.TOOL_CANCELLED, True) for call, done in pairs
            ]
            progress.salvaged += [(call, done) for call, done in pairs if done]
            await self.model_context.add_message(reply.to_message(self.name))
            await self.model_context.add_message(FunctionExecutionResultMessage(content=results))
            say(ToolCallExecutionEvent(source=self.name, content=results))
        progress.tool_rounds += 1
        progress.last_round, progress.salvaged = list(zip(calls, results, strict=True)), []

    async def _text_message(self, reply: CreateResult, message_id: str) -> BaseChatMessage:
        text = str(reply.content)
        fields: dict[str, Any] = {
            "id": message_id,
            "source": self.name,
            "models_usage": reply.usage,
        }
        message: BaseChatMessage
        if self._output_type is None:
            message = TextMessage(content=text, **fields)
        else:
            content = structured.parse(self._output_type, text)
            kind = structured.message_type(self._output_type)
            message = kind(content=content, format_string=self._output_format, **fields)
        await self.model_context.add_message(reply.to_message(self.name))
        return message

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        text = (
            TextMessage if self._output_type is None else structured.message_type(self._output_type)
        )
        return (text, ToolCallSummaryMessage, HandoffMessage)

    async def list_tools(self) -> list[ToolSchema]:
        """Its tools, including those that a server has to be asked for."""
        await self._toolbox.offer()
        return self._toolbox.known_tools()

    def describe(self) -> Profile:
        return (
            super()
            .describe()
            .replace(
                model=self.model_client.acting.model,
                origin=self.model_client.acting.origin,
                system_message=self._system[0].content if self._system else None,
                tools=self._toolbox.known_tools(),
                handoffs=[handoff.target for handoff in self._toolbox.handoffs.values()],
            )
        )

    def _earlier_messages(self) -> int:
        return len(self.model_context)

    async def on_reset(self, cancellation_token: CancellationToken | None = None) -> None:
        await self.model_context.clear()
        self._progress = None

    async def _state(self) -> dict[str, Any]:
        state = await super()._state()
        state |= {"type": "AssistantAgentState", "llm_context": await self.model_context.snapshot()}
        tool_states = [await workbench.snapshot() for workbench in self._toolbox.workbenches]
        if any(tool_states):
            state["tool_states"] = tool_states
        if self._progress:
            state["unfinished_turn"] = self._progress.model_dump(mode="json")
        return state

    @all_or_nothing
    async def load_state(self, state: Mapping[str, Any]) -> None:
        saved = AssistantAgentState.read(state)
        await self.model_context.load_state(saved.llm_context)
        if len(saved.tool_states) not in (0, len(self._toolbox.workbenches)):
            raise ValueError(f"The state is for other tools than {self.name} has.")
        for workbench, tools in zip(self._toolbox.workbenches, saved.tool_states, strict=False):
            await workbench.load_state(tools)
        turn = saved.unfinished_turn
        self._progress = None if turn is None else Progress.model_validate(turn)


def _listed(given: Any) -> list[Any]:
    """A list, from a list, from nothing, or from one item given without its brackets."""
    return list(given) if isinstance(given, (list, tuple)) else [given] if given else []

"""The same ledgers in a compact form, for small models (`model_info["guided_ledger"]`).

Each round is one short reply under a JSON schema: reasoning, the steps that are still missing,
and the next one. That is a member's tool, "ask member", "answer", "answer_from" or "cannot". The
model makes every such decision. Code only limits the choices to real members and tools, counts an
error or an exact repeat as a stall, and sends back a duplicate call or an invented identifier.
"""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from magnb.core.events import Notice
from magnb.core.ledgers import BoolAnswer, LedgerStep, ProgressLedger, TextAnswer
from magnb.core.llm import LLMMessage, ResponseFormat, text_of
from magnb.core.messages import BaseMessage, is_error
from magnb.core.text import fill, json_objects, shorten
from magnb.models.signatures import exactly
from magnb.prompts import MagenticOnePrompts
from magnb.prompts import compact_ledger as texts
from magnb.runs.log import emit
from magnb.teams.magentic_one import compact_request
from magnb.teams.magentic_one.planner import Planner, user

_STRING = {"type": "string"}
# The bounds end a reply that a small model would continue until max_tokens.
_SENTENCES = {"type": "string", "maxLength": 400}
_ITEMS = {"type": "array", "items": _SENTENCES, "maxItems": 8}

_dump = partial(json.dumps, ensure_ascii=False)


class CompactPlanner(Planner):
    """For a prompt that the user has overridden, it makes the request that `Planner` makes."""

    computed_fields = ("is_in_loop", "is_progress_being_made")
    _next_plan: str | None = None

    async def facts(self) -> str:
        if self._is_overridden("task_ledger_facts"):
            return await super().facts()
        facts, self._next_plan = await self._write_task_ledger()  # One reply holds both.
        return facts

    async def plan(self, *feedback: LLMMessage) -> str:
        if self._is_overridden("task_ledger_plan"):
            return await super().plan(*feedback)
        return self._next_plan or (await self._write_task_ledger(*feedback))[1]

    async def _write_task_ledger(self, *feedback: LLMMessage) -> tuple[str, str]:
        state = self.team.state
        question = texts.REPLAN if state.cause == "replan" else fill(texts.TASK, task=state.task)
        request = await self._build_request(user(question), *feedback)
        schema = ResponseFormat(json_schema=exactly(facts=_SENTENCES, plan=_ITEMS))
        return await self.ask_json("plan", request, schema, _parse_task_ledger)

    def format_task_ledger(self) -> tuple[str, dict[str, str]]:
        state, is_overridden = self.team.state, self._is_overridden("task_ledger_full")
        text = self.fill(self.team.prompts.task_ledger_full if is_overridden else texts.TASK_LEDGER)
        question = fill(texts.TASK, task=state.task)
        if state.cause == "replan" and state.steps:  # The thread that held them is cleared.
            steps = dict.fromkeys(f"{s.name} {_dump(s.value)} -> {s.result}" for s in state.steps)
            question += fill(texts.EARLIER_STEPS, steps="\n".join(steps))
        reply = {"facts": state.facts, "plan": (plan := self._get_plan_steps())}
        fields = {"task": state.task, "question": question, "first_step": "".join(plan[:1])}
        return text, self._make_metadata(reply, **fields)

    async def progress(self) -> ProgressLedger:
        state, replies = self.team.state, self._get_replies()
        options = await compact_request.describe_team(self.team.participants)
        step, is_repeat = await self._choose_step(options, list(replies))
        speaker, instruction = self.team.manager_name, str(step.value)
        self.instruction_metadata = self._make_metadata(
            step.to_reply(), left="; ".join(step.missing[1:])
        )
        if step.name.startswith("ask "):
            speaker = step.name.removeprefix("ask ")
        elif step.is_call:
            speaker, tool = options.tools[step.name]
            listed = ", ".join(f"{key}={_dump(value)}" for key, value in step.value.items())
            instruction = f"Call {tool}({listed})."
            call = {"member": speaker, "tool": tool, "arguments": _dump(step.value)}
            self.instruction_metadata |= call
        else:
            instruction = replies[step.value] if step.name == "answer_from" else instruction
            state.answer = instruction
        to_do = fill(texts.TO_DO, steps="; ".join(step.missing)) if step.missing else ""
        reason = f"{step.reasoning or ''} {to_do if state.answer is None else ''}".strip()
        last_id = state.message_thread[-1].id if state.message_thread else None
        error = next((s.result for s in state.steps if s.failed and s.report_id == last_id), None)
        return ProgressLedger(
            is_request_satisfied=BoolAnswer(reason=reason, answer=step.is_answer),
            is_in_loop=BoolAnswer(reason=texts.REPEATED if is_repeat else "", answer=is_repeat),
            is_progress_being_made=BoolAnswer(reason=error or "", answer=error is None),
            next_speaker=TextAnswer(reason=reason, answer=speaker),
            instruction_or_question=TextAnswer(answer=instruction),
        )

    async def _choose_step(
        self, options: compact_request.TeamOptions, authors: list[str]
    ) -> tuple[LedgerStep, bool]:
        """Return the model's next step, and whether it proposed a repeat."""
        request = await self._build_request()
        schemas = options.schemas | {"answer": _STRING, "cannot": _STRING}
        schemas |= {"answer_from": {"enum": authors}} if authors else {}
        state, is_repeat = self.team.state, False
        # A person who has just spoken may have asked for a call again.
        history = [] if any(m.source == "user" for m in state.message_thread[-1:]) else state.steps
        for attempt in range(3):
            # In a team of only tools, the model may at first name any tool, or it would call one
            # that it does not mean. At last it may name none, or it would try them all.
            schemas = {n: s for n, s in schemas.items() if attempt < 2 or n not in options.tools}
            is_open = not attempt and not options.takes_instructions
            step = await self._ask_step(request, schemas, options.definitions, is_open)
            is_repeat |= any(map(step.repeats, history))
            if step.name not in schemas:
                objection = fill(texts.NO_SUCH_TOOL, name=step.name, names=", ".join(schemas))
            elif earlier := step.find_duplicate(history):
                objection = fill(texts.ALREADY_CALLED, result=earlier.result)
                del schemas[step.name]  # A schema cannot exclude only those arguments.
            elif not attempt and (value := self._find_unknown_value(step, schemas[step.name])):
                objection = fill(texts.UNKNOWN_VALUE, value=value)
            else:
                break
            text = fill(texts.SENT_BACK, step=_dump({step.name: step.value}), objection=objection)
            emit(Notice(source=self.team.manager_name, text=text))
            request = [*request, self.own(_dump(step.to_reply())), user(objection)]
        return step, is_repeat

    def _find_unknown_value(self, step: LedgerStep, schema: dict[str, Any]) -> str | None:
        """An identifier among the arguments that no message holds, and no schema lists."""
        state = self.team.state
        reports = [m for m in state.message_thread if "led_team" not in m.metadata]
        sources = [state.task, _dump(schema), *(s.result for s in state.steps if not s.failed)]
        sources += [state.plan] if state.is_plan_from_user else []
        sources += [member.describe().system_message or "" for member in self.team.participants]
        known = "\n".join([*sources, *(message.to_text() for message in reports)]).casefold()
        values = step.value.values() if step.is_call else ()
        identifiers = [v for v in values if isinstance(v, str) and re.fullmatch(r"[\w@.-]+", v)]
        return next((value for value in identifiers if value.casefold() not in known), None)

    async def _ask_step(
        self, request: list[LLMMessage], schemas: dict[str, Any], definitions: Any, is_open: bool
    ) -> LedgerStep:
        def parse_step(text: str) -> LedgerStep:  # A tool validates its own arguments.
            step = LedgerStep.from_reply(next(json_objects(text), {}), self._get_plan_steps())
            other: dict[str, Any] = {"type": "object"} if is_open else {"enum": []}
            expected = schemas.get(step.name, other)
            has_type = isinstance(step.value, dict if expected.get("type") == "object" else str)
            if not has_type or step.value not in expected.get("enum", [step.value]):
                raise ValueError(f"its step must be one of {list(schemas)}, with a valid value.")
            return step

        is_first = text_of(request[-1]).startswith(texts.START)
        fields = {} if is_first else {"reasoning": _SENTENCES, "missing": _ITEMS}
        options = [exactly(**fields, **{name: schema}) for name, schema in schemas.items()]
        other_tool = {"properties": fields | schemas, "additionalProperties": {"type": "object"}}
        options += [exactly(**fields) | other_tool] if is_open else []
        form = ResponseFormat(json_schema={"anyOf": options, "$defs": definitions})
        return await self.ask_json("progress", request, form, parse_step)

    def _get_plan_steps(self) -> list[str]:
        lines = filter(str.strip, self.team.state.plan.splitlines())
        return [re.sub(r"^\d+\. ", "", line) for line in lines]

    def record_turn(self, messages: Sequence[BaseMessage]) -> None:
        """Add the step that ended with `messages` to `state.steps`."""
        state = self.team.state
        instruction = state.message_thread[-len(messages) - 1 :][0].metadata if messages else {}
        if instruction.get("led_team") != self._team_key or "task" in instruction:
            return  # A person chose the speaker.
        errors = [error for error in map(is_error, messages) if error is not None]
        step = LedgerStep.from_reply(json.loads(instruction["reply"]), self._get_plan_steps())
        result, report_id = shorten(messages[-1].to_text(), 300), messages[-1].id
        state.steps.append(
            step.replace(result=result, report_id=report_id, failed=any(errors[-1:]))
        )

    async def final_answer(self, unfinished: str | None) -> tuple[str, dict[str, str]]:
        text = self.team.state.answer
        if self._is_overridden("final_answer"):
            text, _ = await super().final_answer(unfinished)
        elif text is None:  # A limit has ended the run, and not the model.
            request = await self._build_request(user(fill(texts.UNFINISHED, reason=unfinished)))
            text = str(
                (await self._ask_step(request, {"cannot": _STRING}, {}, is_open=False)).value
            )
        return text, self._make_metadata({"answer": text}, is_answer="true")

    async def _build_request(self, *questions: LLMMessage) -> list[LLMMessage]:
        state = self.team.state
        turns = compact_request.format_thread(state.message_thread, state.task, self._team_key)
        first, *rest = [*turns, *questions]
        return [*await compact_request.build_prefix(self.team.participants, text_of(first)), *rest]

    def _get_replies(self) -> dict[str, str]:
        """The last reply of each member that was asked in words."""
        thread = {message.id: message for message in self.team.state.message_thread}
        steps = [s for s in self.team.state.steps if not s.is_call and s.report_id in thread]
        return {s.name.removeprefix("ask "): thread[s.report_id].to_text() for s in steps}

    def _make_metadata(self, reply: dict[str, Any], **fields: str) -> dict[str, str]:
        return {"led_team": self._team_key, "reply": _dump(reply), **fields}

    @property
    def _team_key(self) -> str:
        return " ".join(self.team.names)  # A nested orchestrator has the same name as this one.

    def _is_overridden(self, prompt: str) -> bool:
        if self.team.state.cause == "replan" and hasattr(MagenticOnePrompts, f"{prompt}_update"):
            prompt += "_update"
        return bool(getattr(self.team.prompts, prompt) != getattr(MagenticOnePrompts, prompt))


def _parse_task_ledger(text: str) -> tuple[str, str]:
    match next(json_objects(text), {}):
        case {"facts": str(facts), "plan": list(steps)}:
            return facts, "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    raise ValueError('it must be a JSON object with the string "facts" and the list "plan".')

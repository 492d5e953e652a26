"""A scripted server that refuses what the providers refuse, and can misbehave as they do."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass

from tests.support.server import Failure, Handler, ScriptedServer


@dataclass
class Body:
    """A line of a script that is sent as it is: JSON, or text."""

    value: object
    status: int = 200


@dataclass
class Events:
    """A line of a script that is a stream. With `then_hang`, it waits for the client to leave."""

    events: list
    done: bool = True
    then_hang: bool = False


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


class Provider(ScriptedServer):
    """`refuse` is one more rule: a function from a request's body to a line, or to None."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = StrictHandler
        self.refuse = lambda body: None
        self.headers, self.paths, self.ports = [], [], []
        self.hanging, self.client_left = threading.Event(), threading.Event()

    def answer(self, body):
        problem = next(problems(body), None)
        line = Failure(400, problem) if problem else self.refuse(body)
        if not line and not callable(self.script) and isinstance(self.script[0], Body | Events):
            line = self.script.pop(0)
        if not line:
            return super().answer(body)
        self.requests.append(body)
        if isinstance(line, Failure):
            return Body({"error": {"message": line.message}}, line.status)
        return line


class StrictHandler(Handler):
    def do_POST(self):
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        self.server.ports.append(self.client_address[1])
        super().do_POST()

    def send_line(self, body, line):
        if isinstance(line, Body):
            self.send_json(line.value, line.status)
        elif isinstance(line, Events):
            self.send_events(line)
        else:
            super().send_line(body, line)

    def send_events(self, line):
        if line.events or not line.then_hang:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream; charset=utf-8")
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(b": a comment, to keep the line open\r\n\r\n")
        for event in line.events:
            self.wfile.write(f"data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n".encode())
        if line.then_hang:
            self.server.hanging.set()
            with suppress(ConnectionError):
                self.rfile.read(1)
            self.server.client_left.set()
        elif line.done:
            self.wfile.write(b"data: [DONE]\n\n")


def problems(body):
    """What one provider or another would refuse in a request."""
    if not body.get("tools") and body.keys() & {"tools", "tool_choice", "parallel_tool_calls"}:
        yield "only allowed when tools are given"
    if "stream_options" in body and not body.get("stream"):
        yield "only allowed when streaming"
    if "input" in body:
        yield from responses_problems(body)
    else:
        yield from chat_problems(body)


def chat_problems(body):
    messages, waiting = body["messages"], []
    if messages[-1]["role"] not in ("user", "tool"):
        yield "the last message must be a user's or a tool's"
    for index, message in enumerate(messages):
        if "name" in message:
            yield "property 'name' is unsupported"
        if message["role"] == "system" and index:
            yield "a system message must come first"
        if message.get("tool_calls") == []:
            yield "the list of calls is empty"
        if not str(message.get("content") or "").strip() and not message.get("tool_calls"):
            yield "content is empty"
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        elif waiting:
            yield "a call has no result"
        for call in message.get("tool_calls", []):
            if not call["id"] or call["id"] in waiting:
                yield "each call needs its own id"
            waiting.append(call["id"])
            try:
                dict(**json.loads(call["function"]["arguments"]))
            except ValueError, TypeError:
                yield "arguments are not an object"
    wanted = body.get("response_format", {})
    if wanted.get("type") == "json_object" and "json" not in json.dumps(messages).lower():
        yield "messages must contain the word"
    if wanted.get("json_schema", {}).get("strict"):
        yield from strict_problems(wanted["json_schema"]["schema"])


def responses_problems(body):
    for name in body.keys() & {"messages", "max_tokens", "reasoning_effort", "response_format"}:
        yield f"unknown parameter {name}"
    for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
        if item.get("type") == "reasoning":
            if not item.get("encrypted_content"):
                yield "item not found: nothing is stored"
            if "id" not in following:
                yield "reasoning was given without the item that followed it"
    if any("name" not in tool for tool in body.get("tools", [])):
        yield "a tool has no name"


def strict_problems(schema):
    if isinstance(schema, dict):
        if schema.get("type") == "object" and (
            schema.get("additionalProperties") is not False
            or set(schema["required"]) != set(schema["properties"])
        ):
            yield "not allowed in strict mode"
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from strict_problems(part)

"""A scripted OpenAI-compatible server on loopback."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from magnb import FunctionCall, ProgressLedger

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


@dataclass
class Failure:
    """A line of a script that is an HTTP error."""

    status: int
    message: str = "scripted failure"


class ScriptedServer(ThreadingHTTPServer):
    """Answers from `script`: a list of lines, or a function from a request's body to a line.

    A line is text, a `scripted_call` or a list of them, a `scripted_ledger`, a `Failure`, or a
    dict of the fields of an assistant message. `delay` is the wait before each streamed word, or
    before a whole reply.
    """

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.requests = []
        self.delay = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def answer(self, body):
        self.requests.append(body)
        if callable(self.script):
            line = self.script(body)
        else:
            line = self.script.pop(0) if self.script else Failure(400, "the script has run out")
        if isinstance(line, ProgressLedger):
            line = line.model_dump_json()
        if isinstance(line, (Failure, dict)):
            return line
        if isinstance(line, str):
            return {"content": line}
        calls = [
            {
                "id": call.id or f"call_{len(body['messages'])}_{index}",
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for index, call in enumerate([line] if isinstance(line, FunctionCall) else line)
        ]
        return {"content": None, "tool_calls": calls}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        line = self.server.answer(body)
        with suppress(ConnectionError):
            self.send_line(body, line)

    def send_line(self, body, line):
        if isinstance(line, Failure):
            self.send_json({"error": {"message": line.message}}, line.status)
            return
        message = dict(line)
        finish = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
        head = {"id": "scripted", "created": 0, "model": body["model"]}
        if body.get("stream"):
            self.send_stream(head, message, finish)
            return
        time.sleep(self.server.delay)
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
        self.send_json({**head, "object": "chat.completion", "choices": [choice], "usage": USAGE})

    def send_json(self, value, status=200):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def send_stream(self, head, message, finish):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()

        def send(**chunk):
            chunk = {**head, "object": "chat.completion.chunk", **chunk}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        for word in re.findall(r"\S+\s*|\s+", message.pop("content", None) or ""):
            time.sleep(self.server.delay)
            send(choices=[{"index": 0, "delta": {"content": word}}])
        for index, call in enumerate(message.pop("tool_calls", [])):
            send(choices=[{"index": 0, "delta": {"tool_calls": [{"index": index, **call}]}}])
        send(choices=[{"index": 0, "delta": message, "finish_reason": finish}])
        send(choices=[], usage=USAGE)
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *arguments):
        pass

"""The live view under load, in real JupyterLab: python -m benchmarks.live_view [MESSAGES]

A team of three says MESSAGES messages at once. Its model then streams 200 words a second, one
reply a second, while the page's frames and the kernel's bytes are counted.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

from benchmarks.measuring import Table
from tests.support.browser import chromium
from tests.support.lab import Lab

SECONDS = 5
SETUP = """\
%load_ext magnb
import asyncio, pathlib, time
from magnb import *

class Talker(ChatCompletionClient):
    calls = 0

    async def complete(self, request, on_text):
        self.calls += 1
        if self.calls <= MESSAGES:
            return CreateResult(content=f"Message {self.calls} has **some** words. " * 8)
        words, started = [f"streamed{n} " for n in range(200)], time.monotonic()
        try:
            for n, word in enumerate(words):
                await asyncio.sleep(started + n / 200 - time.monotonic())
                on_text(word)
        except asyncio.CancelledError:
            pathlib.Path("cancelled").write_text(str(time.time()))
            raise
        return CreateResult(content="".join(words))

model = Talker()
crew = RoundRobinGroupChat([AssistantAgent(name, model) for name in "abc"], max_turns=None)
"""
COUNT_FRAMES = """seconds => new Promise(done => {
    let frames = 0;
    const end = performance.now() + 1000 * seconds;
    const count = now => now < end ? (frames++, requestAnimationFrame(count)) : done(frames);
    requestAnimationFrame(count);
})"""


def measure(messages: int) -> Table:
    table = Table(f"The live view of {messages:,} messages, at 200 deltas a second", ["", "magnb"])
    received: list[int] = []
    with TemporaryDirectory() as folder, chromium() as browser, Lab(Path(folder), browser) as lab:
        page = lab.page
        page.on("websocket", lambda s: s.on("framereceived", lambda f: received.append(len(f))))
        cells = [SETUP.replace("MESSAGES", str(messages)), "%%team crew\nTalk."]
        with lab.notebook(cells) as notebook:
            notebook.run(0)
            notebook.start(1)
            entries = page.locator('[data-slot="entries"] > div')
            entries.nth(messages + 2).wait_for(state="attached")
            now = page.locator('[data-slot="now"]')
            expect(now).to_contain_text("streamed")
            now.scroll_into_view_if_needed()
            received.clear()
            table.add("Frames a second", page.evaluate(COUNT_FRAMES, SECONDS) / SECONDS)
            table.add("KB sent a second", sum(received) / 1000 / SECONDS)
            table.add("Messages sent a second", len(received) / SECONDS)
            pressed = time.time()
            notebook.interrupt()
            notebook.wait()
            cancelled = float(Path(folder, "cancelled").read_text())
            table.add(
                "From Interrupt until the call is cancelled, ms", (cancelled - pressed) * 1000
            )
    return table


if __name__ == "__main__":
    print(measure(int(sys.argv[1]) if len(sys.argv) > 1 else 1000))

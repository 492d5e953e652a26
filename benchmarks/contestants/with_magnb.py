import time
from functools import partial
from pathlib import Path

import magnb
from benchmarks.contestants import TASK, agentchat

round_robin = partial(agentchat.round_robin, magnb)
magentic_one = partial(agentchat.magentic_one, magnb)
selector = partial(agentchat.selector, magnb)
snapshot = partial(agentchat.snapshot, magnb)


async def run_file(path: str, messages: int) -> dict[str, float]:
    """The whole run: every message, model call and checkpoint."""
    result = await agentchat.long_team(magnb, messages).run(task=TASK)
    started = time.process_time()
    result.save(path)
    saved = time.process_time()
    magnb.load_run(path)
    loaded = time.process_time()
    return {"size": Path(path).stat().st_size, "save": saved - started, "load": loaded - saved}

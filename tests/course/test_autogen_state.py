"""The lesson on state says that AutoGen saved its file. This has AutoGen save it again."""

import json
import re
from pathlib import Path

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

FILE = Path(__file__).parents[2] / "notebooks" / "data" / "autogen-state.json"
INFO = dict.fromkeys(["vision", "function_calling", "json_output", "structured_output"], False)


async def saved_by_autogen(server):
    server.script = [
        "The town clock stopped at noon.",
        "The mayor sent for a clockmaker.",
        "She climbed the tower with a lantern.",
        "Inside, the gears were still warm.",
    ]
    model = OpenAIChatCompletionClient(
        model="scripted", base_url=server.url, api_key="-", model_info=INFO | {"family": "unknown"}
    )
    brief = "Add one short sentence to the story."
    members = [AssistantAgent(name, model, system_message=brief) for name in ("ann", "bo", "cy")]
    team = RoundRobinGroupChat(members, max_turns=4)
    await team.run(task="Tell a story about a clock.")
    await model.close()
    return json.dumps(await team.save_state(), indent=1, default=str) + "\n"


async def test_the_lessons_state_is_what_autogen_saves(server):
    def without_ids_and_times(text):
        return json.loads(re.sub(r'"(id|created_at)": "[^"]*"', r'"\1": ""', text))

    saved = await saved_by_autogen(server)
    assert without_ids_and_times(FILE.read_text("utf-8")) == without_ids_and_times(saved)

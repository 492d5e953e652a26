from functools import partial
from types import SimpleNamespace

from autogen_agentchat import agents, teams
from autogen_ext.models import openai, replay

from benchmarks.contestants import agentchat

api = SimpleNamespace(**vars(agents) | vars(teams) | vars(openai) | vars(replay))

round_robin = partial(agentchat.round_robin, api)
magentic_one = partial(agentchat.magentic_one, api)
selector = partial(agentchat.selector, api)
snapshot = partial(agentchat.snapshot, api)

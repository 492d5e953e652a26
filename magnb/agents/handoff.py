"""A handoff: a tool whose effect is to pass the conversation on."""

import re
from typing import Any

from pydantic import model_validator

from magnb import prompts
from magnb.core.llm import ToolSchema
from magnb.core.text import fill
from magnb.core.value import Value
from magnb.models.signatures import exactly


class Handoff(Value):
    target: str
    description: str = ""
    """Tells the model when to use it."""
    name: str = ""
    """The tool's name: `transfer_to_<target>` unless given."""
    message: str = ""
    """What the team hears when it is taken."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: dict[str, Any]) -> dict[str, Any]:
        target = given.get("target", "")
        defaults = {
            "name": re.sub(r"\W", "_", f"transfer_to_{target}".lower()),
            "description": fill(prompts.HANDOFF_DESCRIPTION, target=target),
            "message": fill(prompts.HANDOFF_MESSAGE, target=target),
        }
        fields = defaults | {name: value for name, value in given.items() if value}
        if not str(fields["name"]).isidentifier():
            raise ValueError(f"A handoff's name must be an identifier, unlike {fields['name']!r}.")
        return fields

    @property
    def tool_schema(self) -> ToolSchema:
        return ToolSchema(name=self.name, description=self.description, parameters=exactly())

"""What went wrong with a call, as one line with the cause and the cure."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from magnb.core.errors import ModelError
from magnb.core.text import shorten
from magnb.models.openai.endpoint import Endpoint

_KEY = re.compile(r"\b(sk-|gsk_|hf_|AIza|eyJ)[\w*.-]{8,}")
_TOO_LONG = (
    r"context[ _](length|window|size)|prompt is too long|too many tokens|input token count"
    r"|maximum model length|reduce the length"
)


@dataclass(eq=False)
class Failure(Exception):
    kind: Literal["refused", "timeout", "unreachable", "broken", "garbled"]
    said: str = ""
    """The server's own words."""
    status: int | None = None
    details: str = ""
    """All of the error. Its code or parameter can say more than its message."""

    @classmethod
    def of(cls, body: Any, status: int | None = None) -> Failure:
        """From an error's body, in any of the shapes that servers give it."""
        said = body
        while isinstance(said, list | dict) and said:
            if isinstance(said, list):
                said = said[0]
            else:
                if status is None and isinstance(said.get("code"), int):
                    status = said["code"]
                said = said.get("error") or said.get("message") or str(said.get("detail", said))
        return cls("refused", str(said or ""), status, json.dumps(body, default=str))

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, self.details, re.IGNORECASE) is not None

    @property
    def too_long(self) -> bool:
        return self.status == 413 or self.mentions(_TOO_LONG)

    def explained(self, model: str, endpoint: Endpoint) -> ModelError:
        line, said = self._cause_and_cure(model, endpoint), self.said
        for secret in endpoint.secrets():
            said = said.replace(secret, "[key]")
        if said := shorten(_KEY.sub("[key]", said), 300):
            line += f" ({self.status}: {said})" if self.status else f" ({said})"
        return ModelError(line)

    def _cause_and_cure(self, model: str, server: Endpoint) -> str:
        match self.kind:
            case "unreachable":
                return f"Cannot reach {server}. Start the server, or check the address and network."
            case "timeout":
                return f"{server} did not answer in time. Run again, or pass a longer timeout=."
            case "broken":
                return f"The reply from {model} broke off before its end. Run again to retry."
            case "garbled":
                return f"{server} did not answer as a model server. Does its address end in /v1?"
        if self.status in (401, 403) or self.mentions("api[ _]key (is )?(not valid|invalid)"):
            cure = f"Set {server.key_variable} or pass" if server.uses_environment else "Pass"
            problem = "refused the API key" if server.key else "needs an API key"
            return f"{server} {problem} for {model}. {cure} a valid api_key=."
        if self.status == 402 or self.mentions("insufficient_quota|credit balance"):
            return f"The account at {server} is out of credit. Add some, then run again."
        if self.status == 429:
            return f"{server} is limiting the rate of calls. Wait a little, then run again."
        if self.too_long:
            return (
                f"The conversation is too long for {model}. Reset the team, or give its agents a "
                "model_context such as TokenLimitedChatCompletionContext."
            )
        if self.mentions(r"not support tool|support tool use|enable-auto-tool-choice|--jinja"):
            return f"{model} takes no tools here. Pass model_info={{'constrained_tools': True}}."
        if self.status == 404:
            return f"{server} has no model {model!r}. Check the name, and the address's path."
        if self.status is None or self.status >= 500:
            return f"{server} failed while running {model}. Run again to retry."
        return f"{server} refused the request to {model}. Change what it names, then run again."

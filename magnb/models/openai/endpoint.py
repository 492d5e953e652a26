"""Where a model is served, and with which key."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import urlsplit

from magnb.core.errors import ModelError
from magnb.runs.prices import THIS_MACHINE

if TYPE_CHECKING:
    from openai import AsyncOpenAI

OPENAI_URL = "https://api.openai.com/v1"


@dataclass(repr=False)
class Endpoint:
    url: str
    key: Any = None
    """Text or, as the SDK allows, an async function that returns it."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The other arguments of the SDK's client."""
    from_environment: bool = False

    key_variable: ClassVar[str] = "OPENAI_API_KEY"
    url_variable: ClassVar[str] = "OPENAI_BASE_URL"

    def __post_init__(self) -> None:
        self.url = self.url.strip().rstrip("/").removesuffix("/chat/completions")
        self._parts = urlsplit(self.url)
        if self._parts.scheme not in ("http", "https") or not self._parts.hostname:
            raise ValueError("The server's address must look like http://localhost:11434/v1.")
        self._key_is_ambient = self.key is None and self.uses_environment
        self._ambient_url = os.environ.get(self.url_variable)
        self.key = _tidy(self.key)
        self.refresh_key()

    def refresh_key(self) -> None:
        """Take up a key that was corrected in the environment, so that a team can carry on.

        If the environment has since been pointed at another server, its key is that server's.
        """
        if self._key_is_ambient and os.environ.get(self.url_variable) == self._ambient_url:
            self.key = _tidy(os.environ.get(self.key_variable)) or self.key

    @property
    def name(self) -> str:
        return self._parts.hostname or ""

    @property
    def host(self) -> str:
        return self._parts.netloc.rpartition("@")[2].lower()

    @property
    def is_openai(self) -> bool:
        return self._parts.scheme == "https" and f".{self.name}".endswith(".api.openai.com")

    @property
    def is_local(self) -> bool:
        return self.name in THIS_MACHINE

    @property
    def uses_environment(self) -> bool:
        """Whether the environment's credentials are meant for this server."""
        return self.from_environment or self.is_openai

    def __str__(self) -> str:
        """The address, without the parts that can hold a password."""
        return f"{self._parts.scheme}://{self.host}{self._parts.path}"

    def secrets(self) -> list[str]:
        """What must not appear in an error, even if the server quotes it."""
        headers = self.settings.get("default_headers") or {}
        found = [self.key, self._parts.password, self.settings.get("azure_ad_token")]
        found += [str(value).removeprefix("Bearer ") for value in headers.values()]
        return [secret for secret in found if isinstance(secret, str) and len(secret) >= 8]

    def open(self, **more: Any) -> AsyncOpenAI:
        from openai import AsyncOpenAI

        settings = more | self.settings
        if self.is_openai and not self.key:
            raise ModelError(
                "OpenAI needs a key. Set OPENAI_API_KEY or pass api_key=. "
                "For a server of your own, set OPENAI_BASE_URL or pass base_url=."
            )
        # The SDK insists on a key, and without one would take the environment's.
        key = self.key or "none"
        if not self.uses_environment:
            given = dict(settings.get("default_headers") or {})
            settings["default_headers"] = self._overriding_environment(key) | given
        return AsyncOpenAI(base_url=self.url, api_key=key, **settings)

    def _overriding_environment(self, key: str) -> dict[str, Any]:
        """Headers that cancel those that the SDK would fill in from the environment."""
        from openai import omit

        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = [line.partition(":")[0].strip() for line in lines if ":" in line]
        unset = {"organization", "project"} - self.settings.keys()
        names += [f"OpenAI-{setting.title()}" for setting in unset]
        return {n: f"Bearer {key}" if n.lower() == "authorization" else omit for n in names}


def _tidy(key: Any) -> Any:
    if not isinstance(key, str):
        return key
    # Left to the HTTP library, this would be an error that quotes the key.
    if not (key.strip().isascii() and key.strip().isprintable()):
        raise ValueError("The API key holds a line break or odd character. Copy it again.")
    return key.strip()

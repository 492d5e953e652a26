"""`LocalModel`, the model that needs no key and no server."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from magnb.core.errors import ModelError
from magnb.core.events import Status
from magnb.core.llm import CreateResult
from magnb.models.client import ChatCompletionClient, ModelInfo, ModelRequest, OnText
from magnb.models.local import machine, process
from magnb.models.local.progress import TextBar
from magnb.runs import current_run, emit

_EXTRA = ("xllamacpp", "gguf", "huggingface_hub")
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w.-]+)?")
_PARAMETER_COUNT = re.compile(r"(?<![a-z\d])(\d+(?:\.\d+)?)([mb])(?![a-z])", re.IGNORECASE)
_MOST_BILLIONS_TO_GUIDE = 4
_TYPICAL_BYTES = 1.1e9
_SMALLER_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


class LocalModel(ChatCompletionClient):
    """A small language model that runs on this computer.

    Nothing is downloaded or loaded until the first call. Models with the same name, context and
    threads share one copy of the weights.

    Args:
        model: A GGUF file, or a Hugging Face repository, as "owner/name" or "owner/name:Q8_0".
            By default, SmolLM3-3B, which needs 3.4 GB of memory.
        context_tokens: The longest conversation. By default 8192, or less where memory is short.
        threads: By default, one for each core.
        max_tokens: The longest reply. One that reaches it is kept, with a notice.
        temperature: At 0, the same question gets the same answer.
        model_info: Overrides, such as `{"guided_ledger": False}`.
        **sampling: Further arguments for every call, such as `seed` or `top_p`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        context_tokens: int | None = None,
        threads: int | None = None,
        max_tokens: int = 512,
        temperature: float = 0.0,
        model_info: ModelInfo | None = None,
        **sampling: Any,
    ) -> None:
        counts = {"context_tokens": context_tokens, "threads": threads, "max_tokens": max_tokens}
        for what, count in counts.items():
            if count is not None and (not isinstance(count, int) or count < 1):
                raise ValueError(f"{what} must be a whole number above 0, not {count!r}.")
        self.source = _source(machine.DEFAULT_MODEL if model is None else model)
        self._settings = process.Settings(self.source, context_tokens, threads)
        self._sampling: dict[str, Any] = {
            "max_tokens": max_tokens,
            "temperature": temperature,
            **sampling,
        }
        self._overrides = model_info or ModelInfo()
        self._connection: tuple[process.Endpoint, ChatCompletionClient] | None = None
        info = ModelInfo(
            vision=False,
            constrained_tools=True,
            guided_ledger=_is_small(self.source),
            keep_cut_replies=True,
            context_tokens=context_tokens or _estimate_context_tokens(self.source),
        )
        super().__init__(Path(self.source).name.removesuffix(".gguf"), info | self._overrides)

    async def load(self) -> process.Endpoint:
        """Load the model now, instead of at the first call. Return where its server listens."""
        if not process.is_running(self._settings):
            require_extra()
            _check_memory(self.source)
        bar = TextBar()

        def show(status: Status) -> None:
            emit(Status(source=self.model, text=status.text, fraction=status.fraction))
            if not ((run := current_run()) and run.wants_deltas):  # A live view wants them.
                bar.show(status)

        endpoint = await process.process_for(self._settings).ready(show)
        learned = ModelInfo(
            context_tokens=endpoint.context_tokens, constrained_tools=not endpoint.knows_tools
        )
        self._model_info = self._model_info | learned | self._overrides
        return endpoint

    def unload(self) -> None:
        """Give the model's memory back. The next call loads it again."""
        process.stop(self._settings)

    async def send(self, request: ModelRequest, on_text: OnText | None = None) -> CreateResult:
        if self.acting is self:  # A replay needs no model.
            await self.load()  # Only a loaded model can say whether it knows about tools.
        return await super().send(request, on_text)

    async def complete(self, request: ModelRequest, on_text: OnText | None) -> CreateResult:
        client = await self._client()
        try:
            # llama.cpp notices that a caller has gone only when it next writes to them. So every
            # call is streamed, with reports of progress while the prompt is read.
            return await client.complete(request, on_text or (lambda text: None))
        except ModelError as error:
            raise self._in_local_terms(error) from None

    def _in_local_terms(self, error: ModelError) -> ModelError:
        if "context" in str(error).lower():
            size = self.model_info["context_tokens"]
            return ModelError(
                f"The conversation no longer fits the {size} tokens of {self.model}'s context. "
                "Reset the team, give its agents a model_context that drops old messages, "
                "or raise LocalModel(context_tokens=...)."
            )
        if not process.is_running(self._settings):
            return ModelError(
                f"{self.model} stopped in mid-reply, perhaps for lack of memory. "
                "Run again to reload it."
            )
        return error

    async def _client(self) -> ChatCompletionClient:
        endpoint = await self.load()
        if self._connection is None or self._connection[0] is not endpoint:
            self._connection = endpoint, self._connect(endpoint)
        return self._connection[1]

    def _connect(self, endpoint: process.Endpoint) -> ChatCompletionClient:
        from magnb.models.openai import OpenAIChatCompletionClient

        options = dict(self._sampling)
        options["extra_body"] = {"return_progress": True, **options.get("extra_body", {})}
        return OpenAIChatCompletionClient(
            model=self.model,
            base_url=endpoint.base_url,
            api_key=endpoint.api_key,
            **options,
        )

    async def close(self) -> None:
        """Release connections. The model stays loaded for the rest of the kernel."""
        if self._connection:
            (_, client), self._connection = self._connection, None
            await client.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_connection": None}  # It holds this kernel's key.


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise ModelError(
            "The embedded model needs magnb's `local` extra. "
            'In magnb\'s folder, run: pip install ".[local]"'
        )


def _check_memory(source: str) -> None:
    """Refuse the default model where it does not fit. No smaller model is accurate enough."""
    memory = machine.memory_limit()
    if source == machine.DEFAULT_MODEL and memory < machine.DEFAULT_MODEL_NEEDS:
        raise ModelError(
            f"{Path(source).name} needs {machine.DEFAULT_MODEL_NEEDS / machine.GB:.1f} GB of "
            f"memory, and this machine has {memory / machine.GB:.1f} GB. Replay a recording "
            "(--replay FILE), use a server (set OPENAI_BASE_URL and MAGNB_MODEL), or name a "
            f"smaller model, which is usually wrong (--model local:{_SMALLER_MODEL})."
        )


def _estimate_context_tokens(source: str) -> int:
    """The context that the worker is expected to choose. `load` replaces it with the real one."""
    memory = machine.memory_limit()
    if source != machine.DEFAULT_MODEL:
        return machine.room_for(_TYPICAL_BYTES, memory).context_tokens
    room = machine.room_for(machine.DEFAULT_MODEL_BYTES, memory, machine.SMOLLM3_TOKEN_BYTES)
    return room.context_tokens


def _source(model: str | os.PathLike[str]) -> str:
    """An absolute path, so that a later change of folder does no harm, or a repository's name."""
    name = os.fspath(model).strip()
    path = Path(name).expanduser()
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ValueError(f"{name} is not a GGUF file.")
        return str(path.absolute())
    if name.lower().endswith(".gguf") and ":" not in name[2:]:
        raise FileNotFoundError(f"There is no file {name}.")
    if not _REPOSITORY.fullmatch(name):
        raise ValueError(
            f"{name!r} is neither a GGUF file nor a Hugging Face repository, "
            f"such as {machine.DEFAULT_MODEL!r}."
        )
    return name


def _is_small(source: str) -> bool:
    """Judged by the size in its name. Guidance costs a large model little, so in doubt, yes."""
    match = _PARAMETER_COUNT.search(Path(source).name)
    return not match or match[2] in "mM" or float(match[1]) <= _MOST_BILLIONS_TO_GUIDE

"""Ready-made members after the Magentic-One paper: a file reader, a coder and a terminal."""

from itertools import count, islice
from pathlib import Path
from typing import Any

from magnb import prompts
from magnb.agents.assistant import AssistantAgent
from magnb.agents.base import BaseChatAgent
from magnb.agents.code_approval import ApprovalFunc
from magnb.agents.code_executor import CodeExecutorAgent
from magnb.core.text import fill
from magnb.models.asking import require_model
from magnb.models.client import ChatCompletionClient
from magnb.tools.code.jupyter import JupyterCodeExecutor
from magnb.tools.folders import OUTPUT_FOLDER, copy_folder, existing_folder, files_in
from magnb.tools.outputs import output_limit
from magnb.tools.reader import FolderReader

MAX_NAMED_FILES = 20


class MagenticOneCoderAgent(AssistantAgent):
    """Writes code for a terminal to run. The other arguments are those of `AssistantAgent`."""

    def __init__(self, name: str, model_client: ChatCompletionClient, **options: Any) -> None:
        options.setdefault("description", prompts.CODER_DESCRIPTION)
        options.setdefault("system_message", prompts.CODER)
        super().__init__(name, model_client, **options)


class FileSurfer(AssistantAgent):
    """Lists, reads and searches the files under `base_path`, and no others."""

    def __init__(
        self,
        name: str,
        model_client: ChatCompletionClient,
        description: str = prompts.READER_DESCRIPTION,
        base_path: Path | str = ".",
        **options: Any,
    ) -> None:
        reader = FolderReader(base_path, page_size=_limit_of(model_client) // 2)
        options.setdefault("system_message", fill(prompts.READER, files=_contents(reader.folder)))
        tools: list[Any] = [reader.read_file, reader.search_files, reader.list_files]
        super().__init__(name, model_client, description=description, tools=tools, **options)


def folder_agents(
    folder: Path | str,
    model: ChatCompletionClient,
    *,
    in_place: bool = False,
    sandbox: bool | None = None,
    approval_func: ApprovalFunc | None = None,
    timeout: float = 60,
) -> list[BaseChatAgent]:
    """A reader, a coder and a terminal that work on the files in `folder`.

    They work on a temporary copy, so a careless `rm` or `to_csv` loses nothing. Each file that
    their code writes is kept in a new numbered folder, such as `folder/magnb-output/1`.

    Args:
        folder: The files to work on. Hidden files and links are left out of the copy.
        model: The reader's and the coder's model.
        in_place: Work in `folder` itself, where code can read, change and delete any file.
        sandbox: True insists on the sandbox and False does without. None uses it where it works.
        approval_func: Judges all code. Without one, a person approves code that is not sandboxed.
        timeout: How many seconds each block of code may take.
    """
    folder = existing_folder(folder)
    executor = JupyterCodeExecutor(
        timeout=timeout,
        work_dir=folder if in_place else None,
        sandbox=sandbox,
        max_output=_limit_of(model),
    )
    if not in_place:
        copy_folder(folder, executor.work_dir)
        executor.output_dir = _unused_output_folder(folder)
    files = _contents(executor.work_dir)
    return [
        FileSurfer("reader", model, base_path=executor.work_dir),
        MagenticOneCoderAgent(
            "coder", model, system_message=fill(prompts.FOLDER_CODER, files=files)
        ),
        CodeExecutorAgent("terminal", executor, sources=["coder"], approval_func=approval_func),
    ]


def _limit_of(model: ChatCompletionClient) -> int:
    return output_limit(require_model(model).model_info.get("context_tokens"))


_promised: set[Path] = set()


def _unused_output_folder(folder: Path) -> Path:
    """It is made only when there is something to keep, so two teams must not be given the same."""
    paths = (folder / OUTPUT_FOLDER / str(number) for number in count(1))
    path = next(path for path in paths if path not in _promised and not path.exists())
    _promised.add(path)
    return path


def _contents(folder: Path) -> str:
    """The files' names and the tables' first lines. Knowing them saves the team a round or two."""
    lines = []
    for name, _ in islice(files_in(folder), MAX_NAMED_FILES + 1):
        path = Path(name)
        lines.append(f"- {path.relative_to(folder).as_posix()}")
        if path.suffix.lower() in (".csv", ".tsv"):
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                lines[-1] += f", whose first line is: {file.readline(300).strip()}"
    if len(lines) > MAX_NAMED_FILES:
        lines[-1] = "- and more"
    return "\n".join(lines) or "(none)"

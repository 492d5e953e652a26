"""Finding code in a message."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from textwrap import dedent

from magnb.core.contents import CodeBlock
from magnb.tools.folders import inside

LANGUAGES = {"python": ".py", "sh": ".sh", "pwsh": ".ps1"}
_ALIASES = {
    **dict.fromkeys(["py", "python3", "ipython"], "python"),
    **dict.fromkeys(["bash", "shell"], "sh"),
    **dict.fromkeys(["powershell", "ps1"], "pwsh"),
}

# Not a Markdown parser: models also open a fence in the middle of a line, and close it at the end.
_OPENING = re.compile(r"(?<!`)(`{3,}+)[ \t]*+([\w+#-]*+)[^\n`]*\n")


def language_of(block: CodeBlock) -> str:
    return _ALIASES.get(block.language.lower(), block.language.lower())


def code_blocks_in(text: str, languages: Collection[str]) -> list[CodeBlock]:
    wanted = {language_of(CodeBlock("", language)) for language in languages}
    blocks = _fenced(text.replace("\r\n", "\n"))
    return [block for block in blocks if language_of(block) in wanted and block.code.strip()]


def _fenced(text: str) -> Iterator[CodeBlock]:
    position = 0
    while opening := _OPENING.search(text, position):
        fence, language = opening.groups()
        closer = re.compile(rf"^[ \t]*{fence}`*|{fence}[ \t]*$", re.MULTILINE)
        if (closing := closer.search(text, opening.end())) is None:
            return  # The reply was cut off, and half a program must not run.
        yield CodeBlock(dedent(text[opening.end() : closing.start()]), language)
        position = closing.end()


def as_markdown(blocks: list[CodeBlock]) -> str:
    return "\n\n".join(f"```{block.language}\n{block.code.rstrip()}\n```" for block in blocks)


def file_named_in(block: CodeBlock, folder: Path) -> Path | None:
    """Where a block that starts with `# filename: name` is to be saved."""
    if (match := re.match(r"# filename:(.+)", block.code)) is None:
        return None
    path = inside(folder, match[1].strip())
    if path.exists() and not path.is_file():
        raise ValueError(f"The code cannot be saved as {match[1].strip()!r}: that is not a file.")
    return path

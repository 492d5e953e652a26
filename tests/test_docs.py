"""The examples in the README and the docs run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

from magnb import scripted_ledger
from tests.support.kernel import Kernel

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run:[^\n]*\n+)?^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(page):
    return [code for not_run, code in BLOCK.findall(page.read_text("utf-8")) if not not_run]


def agreeable(body):
    """Replies for a page that uses the default model: one member speaks, and then all is done."""
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema", {})
    if not (speaker := schema.get("properties", {}).get("next_speaker")):
        return "A scripted reply. APPROVE"
    first = speaker["properties"]["answer"]["enum"][0]
    spoken = any(f"{first} said:" in str(message["content"]) for message in body["messages"])
    return scripted_ledger(first, "Go ahead.", satisfied=spoken)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order_in_one_kernel(page, server, tmp_path):
    server.script = agreeable
    with Kernel(tmp_path, {"MAGNB_MODEL": "scripted", "OPENAI_BASE_URL": server.url}) as kernel:
        for code in examples(page):
            output = kernel.run(code, check=False)
            assert output.status == "ok", f"{code}\n{output.error}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(
        r"^scripts/install .*pytest$", PAGES[0].read_text("utf-8"), re.MULTILINE
    )
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()

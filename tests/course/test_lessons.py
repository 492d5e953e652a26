"""nbval runs the lessons as they stand. These tests check the rest, and that nbval can fail."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from magnb.teaching.refresh import execute

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "notebooks"
INDEX, *LESSONS = sorted(FOLDER.glob("[0-9][0-9]-*.ipynb"))

each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def tagged(notebook, tag):
    [cell] = [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]
    return cell


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


@each_lesson
def test_a_lesson_has_goals_a_prediction_checks_and_an_unsolved_exercise(path):
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert "You will learn to" in notebook.cells[0].source
    assert f'Lesson("{path.stem}", live=' in code[0].source
    assert "?" in tagged(notebook, "predict").source
    assert any("✓ All of that holds." in printed(cell) for cell in code)
    assert printed(tagged(notebook, "self-check")).startswith("✗ Not yet.")
    # nbval compares nothing in a cell that was saved without being run.
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert f"({path.name})" in INDEX.read_text("utf-8")


@each_lesson
def test_the_links_and_source_files_that_a_lesson_names_exist(path):
    prose = "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "markdown")
    named = [FOLDER / name for name in re.findall(r"\]\(([\w.-]+)\)", prose)]
    named += [ROOT / name for name in re.findall(r"`(magnb/[\w/.]+)`", prose)]
    assert named
    assert [file for file in named if not file.exists()] == []


@each_lesson
def test_the_folded_solution_passes_the_self_check(path):
    notebook = nbformat.read(path, 4)
    folded = tagged(notebook, "solution").source
    tagged(notebook, "exercise").source = re.search(r"```python\n(.*?)\n```", folded, re.S)[1]
    execute(notebook, FOLDER, "replay")
    assert printed(tagged(notebook, "self-check")) == "✓ Solved.\n"


LAST_MEMBER_ALWAYS = """
from dataclasses import replace
import magnb

choose = magnb.{team}.select_speaker

async def select_speaker(self, thread):
    decision = await choose(self, thread)
    if isinstance(decision, magnb.Speak):
        return replace(decision, speakers=self.names[-1])
    return decision

magnb.{team}.select_speaker = select_speaker
"""
LOADS_NOTHING = """
import magnb

async def load_state(self, state):
    pass

magnb.BaseGroupChat.load_state = load_state
"""


def nbval(lesson, folder, sabotage):
    """Test a lesson as the README does, in kernels that run `sabotage` as they start."""
    startup = folder / "profile_default" / "startup"
    startup.mkdir(parents=True)
    (startup / "sabotage.py").write_text(sabotage)
    return subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-x",
            "-p",
            "no:cacheprovider",
            f"{FOLDER / lesson}.ipynb",
        ],
        cwd=ROOT,
        env=os.environ | {"IPYTHONDIR": str(folder)},
        capture_output=True,
        encoding="utf-8",
    )


@pytest.mark.parametrize(
    ("lesson", "sabotage"),
    [
        ("03-round-robin", LAST_MEMBER_ALWAYS.format(team="RoundRobinGroupChat")),
        ("04-selector", LAST_MEMBER_ALWAYS.format(team="SelectorGroupChat")),
        ("05-swarm", LAST_MEMBER_ALWAYS.format(team="Swarm")),
        ("06-ledgers", LAST_MEMBER_ALWAYS.format(team="MagenticOneGroupChat")),
        ("09-nesting", LAST_MEMBER_ALWAYS.format(team="GraphFlow")),
        ("08-state", LOADS_NOTHING),
    ],
    ids=["round robin", "selector", "swarm", "Magentic-One", "graph", "load_state"],
)
def test_a_broken_team_turns_its_lesson_red(lesson, sabotage, tmp_path):
    run = nbval(lesson, tmp_path, sabotage)
    assert run.returncode == pytest.ExitCode.TESTS_FAILED, run.stdout
    assert re.search(r"1 failed, \d+ passed", run.stdout), "The cells before the fault should pass."


def test_a_change_to_the_html_alone_turns_a_lesson_red(tmp_path):
    sabotage = "import magnb\nmagnb.TaskResult._repr_html_ = lambda self: '<p>Other</p>'"
    assert "mismatch 'text/html'" in nbval("07-stalls", tmp_path, sabotage).stdout


def test_a_harmless_startup_file_leaves_a_lesson_green(tmp_path):
    run = nbval("07-stalls", tmp_path, "import magnb")
    assert run.returncode == pytest.ExitCode.OK, run.stdout

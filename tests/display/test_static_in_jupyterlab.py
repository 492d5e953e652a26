"""Saved outputs, opened with no kernel in a real JupyterLab, and as pages."""

import nbconvert
import nbformat
import pytest
from playwright.sync_api import expect

import magnb
from magnb.display import render
from tests.display import runs
from tests.support.browser import chromium, serious_violations
from tests.support.lab import Lab

pytestmark = pytest.mark.browser

OPEN_ALL = "document.querySelectorAll('.magnb details').forEach(fold => fold.open = true)"


@pytest.fixture(scope="module")
def result():
    return runs.magentic_one().run_sync("What do 347 jotters cost, at $5 or $10?")


@pytest.fixture(scope="module")
def saved(result):
    poem = runs.round_robin().run_sync("A poem.")
    things = [result, runs.swarm(), magnb.compare(result, poem), magnb.read_state(poem.state_at(1))]
    shown = nbformat.v4.new_output("display_data", {"text/html": "".join(map(render, things))})
    name = "end; <b>#1</b>"
    inner = magnb.RoundRobinGroupChat([runs.agent("a", "Hi.")], name=name, max_turns=1)
    flow = magnb.RoundRobinGroupChat([inner], max_turns=1).run_sync("Go.").to_mermaid()
    cells = [
        nbformat.v4.new_markdown_cell(f"```mermaid\n{flow}```"),
        nbformat.v4.new_code_cell("result", outputs=[shown]),
    ]
    return nbformat.v4.new_notebook(cells=cells)


@pytest.fixture(scope="module")
def lab(saved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    nbformat.write(saved, folder / "saved.ipynb")
    with chromium() as browser, Lab(folder, browser) as lab:
        lab.page.set_viewport_size({"width": 700, "height": 1000})
        yield lab


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_outputs_are_legible_and_accessible_untrusted_and_trusted(lab, theme):
    lab.theme(theme)
    with lab.open("saved.ipynb", kernel=False) as notebook:
        card = notebook.output(1).locator(".magnb").first
        for sheets in (0, 1):
            expect(card).to_contain_text("cost, at $5 or $10?")
            expect(card.locator("style")).to_have_count(sheets)
            expect(card.get_by_alt_text("then replan")).to_be_visible()
            lab.page.evaluate(OPEN_ALL)
            assert not card.locator("mjx-container").count()
            assert card.evaluate("card => card.scrollWidth <= card.clientWidth")
            assert serious_violations(lab.page, ".magnb") == []
            notebook.script("panel.model.cells.get(1).trusted = true")


def test_a_ledger_row_and_its_model_call_open_from_the_keyboard(lab):
    with lab.open("saved.ipynb", kernel=False) as notebook:
        notebook.output(1).locator("summary", has_text="Try the plural.").first.focus()
        for key in ("Space", "Tab", "Space"):
            lab.page.keyboard.press(key)
        call = notebook.output(1).locator("details[open]", has_text="Inspect call 4").last
        expect(call.get_by_text("as in call 3")).to_be_visible()


def test_mermaid_draws_the_export_with_names_as_text(lab):
    with lab.open("saved.ipynb", kernel=False):
        drawn = lab.page.locator(".jp-RenderedMermaid img")
        expect(drawn).to_be_visible()
        assert "end%3B%20%26lt%3Bb%26gt%3B%231" in drawn.get_attribute("src")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_exported_page_needs_no_script_or_network(lab, result, scheme):
    result.to_html(lab.folder / "run.html")
    with lab.browser.new_context(color_scheme=scheme, offline=True) as context:
        page = context.new_page()
        page.goto((lab.folder / "run.html").as_uri())
        assert page.get_by_alt_text("then replan").evaluate("image => image.naturalWidth")
        page.evaluate(OPEN_ALL)
        assert serious_violations(page) == []


def test_nbconvert_keeps_the_display(lab, saved):
    html, _ = nbconvert.HTMLExporter().from_notebook_node(saved)
    with lab.browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.set_content(html)
        expect(page.get_by_alt_text("then replan").first).to_be_visible()
        expect(page.get_by_text("The catalogue has no").first).to_be_visible()

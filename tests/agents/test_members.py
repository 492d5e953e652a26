import pytest

import magnb
from magnb import ReplayChatCompletionClient, folder_agents, scripted_call, scripted_ledger
from tests.support.processes import needs_sandbox

SALES = "month,sales\nJan,120\nFeb,95\nMar,310\nApr,150\nMay,280\nJun,240\n"
PLOT = """```python
import pandas as pd, matplotlib.pyplot as plt
best = pd.read_csv("sales.csv").nlargest(3, "sales").set_index("month")
best.plot.bar()
plt.savefig("best.png")
plt.show()
best
```"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sales.csv").write_text(SALES)
    return tmp_path


async def run_code(folder, code, **options):
    _, coder, terminal = folder_agents(folder, ReplayChatCompletionClient([code]), **options)
    result = await magnb.RoundRobinGroupChat([coder, terminal], max_turns=2).run(task="Go")
    await terminal.close()
    return result.messages[-1].content


async def test_the_sales_job_puts_a_real_plot_in_the_transcript(folder):
    needs_sandbox()
    script = [
        "Facts",
        "Plan",
        scripted_ledger("reader"),
        scripted_call("read_file", path="sales.csv"),
    ]
    script += [scripted_ledger("coder"), PLOT, scripted_ledger("terminal")]
    model = ReplayChatCompletionClient([*script, scripted_ledger(satisfied=True), "Done."])
    members = folder_agents(folder, model)
    team = magnb.MagenticOneGroupChat(members, model)
    result = await team.run(task="Find the three best months in sales.csv and plot them.")
    await members[-1].close()
    said = {message.source: message.to_text() for message in result.messages}
    assert SALES in said["reader"] and "Mar,310\nMay,280\nJun,240" in said["terminal"]
    plot, table = [event for event in result.events if isinstance(event, magnb.events.Shown)]
    assert plot.image.image.width > 300 and table.table.rows[0] == ["Mar", "310"]
    assert plot.image.data in result._repr_html_()
    assert (folder / "magnb-output" / "1" / "best.png").exists()
    assert "sales.csv, whose first line is: month,sales" in members[1].describe().system_message


@pytest.mark.parametrize("sandbox", [None, False])
async def test_careless_code_loses_neither_the_users_files_nor_earlier_results(folder, sandbox):
    (folder / "notes.txt").write_text("mine")
    (folder / ".env").write_text("KEY=made-up-key")
    for text in ("first", "second"):
        code = f"```sh\nls -A; rm -r ./*; echo {text} > sales.csv\n```"
        with magnb.answering(lambda question: sandbox is False or needs_sandbox()):
            listing = await run_code(folder, code, sandbox=sandbox)
        assert "notes.txt" in listing and ".env" not in listing
    assert ((folder / "sales.csv").read_text(), (folder / "notes.txt").read_text()) == (
        SALES,
        "mine",
    )
    kept = sorted(folder.glob("magnb-output/*/sales.csv"))
    assert [path.read_text() for path in kept] == ["first\n", "second\n"]


async def test_in_place_changes_the_folder_itself(folder):
    await run_code(folder, "```sh\nrm sales.csv\n```", in_place=True, approval_func=lambda _: True)
    assert not list(folder.iterdir())


async def test_without_a_sandbox_the_terminal_asks(folder):
    with pytest.raises(magnb.NobodyToAskError, match="terminal did not run the code"):
        await run_code(folder, PLOT, sandbox=False)


def test_a_missing_or_huge_folder_is_refused(folder):
    model = ReplayChatCompletionClient([])
    with pytest.raises(ValueError, match="There is no folder"):
        folder_agents(folder / "sales.csv", model)
    with (folder / "huge").open("w") as huge:
        huge.truncate(1_000_000_001)
    with pytest.raises(ValueError, match="in_place=True"):
        folder_agents(folder, model)

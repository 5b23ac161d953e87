"""Types into the shell through a terminal, and runs the notebook from top to bottom."""

import re
import time
from pathlib import Path

import nbformat
import pexpect
from nbclient import NotebookClient

PROJECT = Path(__file__).resolve().parents[2]
FIRST_BUILD_SECONDS = 3600

# Each line, and what its answer has.
LINES = [
    ("#[derive(Record)] struct Order { key: i64, customer: String, channel: String }", ""),
    ('let orders = env.read_csv::<Order>("testdata/orders.csv");', ""),
    ("orders", r"key +customer +channel\s.*1 +Hill farm +phone.*the first 20 rows"),
    ('let by_phone = orders.filter_by(|o| o.channel.eq("phone")).cache();', ""),
    ('by_phone.count()? + orders.filter(|o| o.channel != "phone").count()?', r"\b40\b"),
    ("by_phone.group_by(|o| o.channel).count()", r"phone +\d+\s+\(1 row\)"),
    ("orders.join(&by_phone).where_(|o| o.key).equal_to(|p| p.key)", r"Hill farm +phone +1 +Hill farm"),
    ("let counts = orders.group_by(|o| o.customer).select(|g| (g.key, g.count()));", ""),
    ("counts.sort_by(|(_, count)| count.desc())", r"Hill farm +7"),
    ("#[derive(Record, Clone, Copy)] enum Size { Small, Large }", ""),
    ("let sizes = orders.map(|o| if o.key < 40 { Size::Small } else { Size::Large }).distinct();", ""),
    ("sizes.sort_by(|size| size)", r"Small\s+Large"),
    ("let named: DataSet<Row> = orders.select(|o| cols! { id: o.key }).to_rows();", ""),
    ("named.first(1)", r"id\s+--\s+1\s"),
    ("orders.sum(|o| o.key)", r"\b820\b"),
    ("by_phone.collect_with_result()?.1", r"Ran in .*Cache"),
    ('env.read_csv::<Order>("testdata/items/part-1.parquet")', "read it with `read_parquet`"),
    ("orders.select(|o| o.key * i64::MAX)", "overflow"),
    ("orders.schema()?", "customer: String"),
]


def check_shell():
    shell = pexpect.spawn(str(PROJECT / "shell/open"), cwd=PROJECT, encoding="utf-8", dimensions=(50, 200))
    shell.delaybeforesend = None

    def answer_to(line, seconds):
        # evcxr's line editor stalls on keys that arrive together, until another comes.
        shell.send(line)
        shell.expect_exact("\x1b[?2026l")
        shell.expect_exact(line[0], timeout=seconds)
        shell.send("\r")
        shell.expect_exact("\n", timeout=seconds)
        shell.expect_exact(">> ", timeout=seconds)
        return re.sub(r"\x1b\[[?0-9;]*[a-zA-Z]", "", shell.before)

    shell.expect_exact(">> ", timeout=FIRST_BUILD_SECONDS)
    assert "42" in answer_to("env.generate_sequence(1, 6 * 7).count()?", FIRST_BUILD_SECONDS)
    for line, expected in LINES:
        start = time.monotonic()
        answer = answer_to(line, 300)
        assert re.search(expected, answer, re.DOTALL) and not re.search("Error|explicit type", answer), (
            f"{line}\n{answer}"
        )
        print(f"{time.monotonic() - start:4.1f} s  {line}")
    shell.sendeof()
    shell.expect(pexpect.EOF)


def check_notebook():
    notebook = nbformat.read(PROJECT / "shell/explore.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell('env.from_elements(["<script>", "EVCXR_END_CONTENT", "last"])'))
    notebook.cells.append(nbformat.v4.new_code_cell('env.from_elements(["EVCXR_BEGIN_CONTENT text/html"]).print()?;'))
    resources = {"metadata": {"path": PROJECT / "shell"}}
    NotebookClient(notebook, timeout=FIRST_BUILD_SECONDS, startup_timeout=300, resources=resources).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output.data["text/html"] for output in outputs if "text/html" in output.get("data", {})]
    described, dearest, months, plan, chart, text = pages
    assert ">median</th>" in described and ">discount</td>" in described
    assert dearest.count("<tr>") == 6 and ">revenue</th>" in months
    assert plan.startswith("<iframe sandbox") and "Aggregate" in plan
    assert "<svg" in chart and "Revenue by month" in chart
    assert "&lt;script&gt;" in text and ">EVCXR_END_CONTENT</td>" in text and ">last</td>" in text
    assert any("price: Decimal<2>" in output.get("text", "") for output in outputs)
    assert any("BEGIN_CONTENT text/html" in output.get("text", "") for output in outputs)
    print("The notebook ran from top to bottom.")


check_shell()
check_notebook()

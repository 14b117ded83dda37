"""Every example in the README and the manual runs, and every link leads somewhere."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import sklearn_boruta_metrics as package

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    namespace = {}
    for code in blocks(page, "python"):
        if "from distributed" in code:
            pytest.importorskip("distributed")
        exec(compile(code, page.name, "exec"), namespace)
    plt.close("all")
    printed = capsys.readouterr().out
    assert all(shown in printed for shown in blocks(page, "text"))


def test_the_quick_start(capsys):
    runpy.run_path(str(ROOT / "docs" / "quick_start.py"))
    confirmed, *lines = capsys.readouterr().out.splitlines()
    assert "bmi" in confirmed
    assert {"r2", "mae", "mape", "mse", "rmse", "msle", "rmsle"} <= {
        line.partition(" ")[0] for line in lines
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_reference_is_complete():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name in [*package.__all__, *package.BorutaSelector().get_params()]:
        assert re.search(rf"\b{name}\b", reference)

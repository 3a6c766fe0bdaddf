"""The manual's examples run, and its links resolve."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("spec/**/*.md")])


def find_code_blocks(page, language):
    pattern = rf"^```{language}\n(.*?)^```$"
    return re.findall(pattern, page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def run_python(directory, *arguments):
    return subprocess.run(
        [sys.executable, *arguments], cwd=directory, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "page", [p for p in PAGES if find_code_blocks(p, "python")], ids=lambda p: p.stem
)
def test_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(find_code_blocks(page, "python")), "utf-8")
    result = run_python(tmp_path, "example.py")
    assert result.returncode == 0, result.stderr


def test_the_guides_store_conforms(tmp_path):
    (tmp_path / "my_adapter.py").write_text(
        find_code_blocks(ROOT / "docs/adapters.md", "python")[0]
    )
    result = run_python(tmp_path, "-m", "sessiontck", "run", "my_adapter.py", "--profile=quick")
    assert result.returncode == 0, result.stdout


def test_the_readmes_failure_is_what_the_kit_prints(tmp_path):
    store = find_code_blocks(ROOT / "docs/adapters.md", "python")[0].partition("\nadapter =")[0]
    (tmp_path / "mystore.py").write_text(
        store.replace("-1 if last is None else last", "last or -1")
    )
    (tmp_path / "my_adapter.py").write_text(find_code_blocks(ROOT / "README.md", "py")[1])
    result = run_python(
        tmp_path, "-m", "sessiontck", "run", "my_adapter.py:adapter", "--only=transcript.tail"
    )
    failure_text, _, rerun = find_code_blocks(ROOT / "README.md", "text")[0].partition("rerun: ")
    assert failure_text in result.stdout
    assert rerun in result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []

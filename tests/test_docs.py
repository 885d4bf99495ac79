"""The manual against the product: its links lead somewhere, and it lacks no setting."""

import re
from pathlib import Path

import pytest

from multirun_designs.sweep.settings import DesignSettings, StudySettings
from nmt_lab.cli.main import COMMANDS
from nmt_lab.compose import CONF, compose

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings}


def quoted_words(text):
    return {word for code in re.findall(r"`([^`]+)`", text) for word in re.findall(r"\w+", code)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_names_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_command_is_shown():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in COMMANDS if f"python -m nmt_lab {name}" not in text] == []


@pytest.mark.parametrize(
    ("node", "page"),
    [
        *((node, "settings") for node in ("model", "train", "optim", "eval", "decoding")),
        ("design", "designs"),
        ("study", "studies"),
        ("trainer", "training"),
    ],
)
def test_every_key_is_described(node, page):
    others = {"design": DesignSettings(), "study": StudySettings()}
    keys = set(vars(others.get(node) or getattr(compose([]), node)))
    assert keys - quoted_words(prose(ROOT / "docs" / f"{page}.md")) == set()


def test_every_choice_of_a_group_is_listed():
    rows = prose(ROOT / "docs" / "settings.md").splitlines()
    for group in ("design", "scale", "data", "model", "optim", "logger", "experiment"):
        row = next(row for row in rows if row.startswith(f"| `{group}` |"))
        choices = {path.stem for path in (CONF / group).glob("*.yaml")}
        assert quoted_words(row) - {group} == choices - ({"base"} if group == "data" else set())


def test_the_architecture_names_files_that_exist():
    paths = re.findall(
        r"`((?:conf|nmt_lab|multirun_designs)/[\w/.]+)`", prose(ROOT / "docs" / "architecture.md")
    )
    assert len(paths) > 12 and [path for path in paths if not (ROOT / path).exists()] == []

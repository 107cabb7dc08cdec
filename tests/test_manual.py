"""The manual says only what is there, and leaves out no command or setting."""

import re
from fnmatch import fnmatch
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def quoted(page):
    return re.findall(r"`([^`\n]+)`", (ROOT / "docs" / page).read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_reference_has_every_command():
    commands = ROOT.glob("hydra_console/cli/management/commands/[a-z]*.py")
    listed = {each.split()[0] for each in quoted("reference.md")}

    assert {each.stem.replace("_", "-") for each in commands} - listed == set()


def test_the_reference_has_every_setting():
    source = (ROOT / "hydra_console/settings.py").read_text()
    settings, listed = re.findall(r'env\.\w+\(\s*"([A-Z_]+)"', source), quoted("reference.md")

    assert "DATABASE_URL" in settings
    assert [name for name in settings if not any(fnmatch(name, each) for each in listed)] == []


def test_the_map_of_the_code_names_only_what_is_there():
    folders = ("conclave/", "guardrails/", "hydra_console/", "script/", "tests/")
    paths = [each for each in quoted("code.md") if each.startswith(folders)]

    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_worked_example_quotes_the_code_as_it_is():
    blocks = re.findall(
        r"```python\n# (\S+)\n(.+?)```", (ROOT / "docs/code.md").read_text(), re.DOTALL
    )

    assert len(blocks) == 6
    for path, lines in blocks:
        assert set(lines.splitlines()) - set((ROOT / path).read_text().splitlines()) == set(), path

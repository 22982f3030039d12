"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess

import pytest

from testkit.command import OCLFPGA, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These install, take many minutes, need a board or Vivado, or are the project's own long runs.
LEFT_OUT = re.compile(
    r"pip |scripts/|benchmarks|synth|serial:|udp:|console|vivado -|toolchain install microblaze|sudo "
)


def commands(page):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text())
    return [line for block in blocks for line in block.splitlines() if not LEFT_OUT.search(line)]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = os.environ | {"PATH": f"{OCLFPGA.parent}{os.pathsep}{os.environ['PATH']}"}
    for command in commands(page):
        result = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []

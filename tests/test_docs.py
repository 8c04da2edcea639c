"""The manual's code runs, its tutorials print what they show, and its links lead somewhere.

Blocks marked `python` or `sh` are run. A `cpp` or `py` block that opens with a file's name is saved
under that name. In a tutorial, `text` blocks hold output.
"""

import os
import re
import subprocess
import sys
from importlib.metadata import metadata
from pathlib import Path
from pkgutil import resolve_name

import pytest

from koza.scorers.root import root_environment
from tests.formats.mvautils.stand_in import build_stand_in

TOP = Path(__file__).parents[1]
OWN_PROGRAMS = Path(sys.executable).parent
INDEX, API = TOP / "docs" / "index.md", TOP / "docs" / "api.rst"
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
TUTORIALS = sorted(TOP.glob("docs/tutorials/*.md"))
NUMBER = r"-?\d[\d,]*(\.\d+)*(e[-+]\d+)?"


def blocks_of(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def steps_of(page):
    """Yield a page's blocks, in order, as Python."""
    for kind, code in blocks_of(page):
        if kind == "python":
            yield code
        elif kind == "sh":
            yield f"__import__('subprocess').run(['bash', '-euc', {code!r}], check=True)"
        elif kind in ("cpp", "py") and (named := re.match(r"(?://|#) (\w+\.\w+)\n", code)):
            yield f"__import__('pathlib').Path({named[1]!r}).write_text({code!r})"


def run(page, folder, environment):
    (folder / "page.py").write_text("\n".join(steps_of(page)))
    command = [sys.executable, "page.py"]
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


def wording(text):
    """Leave out the spacing and the numbers, which change with the frameworks' releases."""
    return " ".join(re.sub(NUMBER, "#", text).split())


@pytest.mark.parametrize("page", [p for p in PAGES if any(steps_of(p))], ids=lambda p: p.name)
def test_the_code_of_a_page_runs(page, tmp_path):
    run(page, tmp_path, {**os.environ, "PATH": f"{OWN_PROGRAMS}:{os.environ['PATH']}"})


@pytest.fixture(scope="module")
def in_a_release(tmp_path_factory):
    """In the shell, `root` and `python` are ROOT's, and MVAUtils is set up."""
    mvautils = build_stand_in(tmp_path_factory.mktemp("release") / "InstallArea")
    environment = root_environment()
    added = {"ROOT_INCLUDE_PATH": mvautils / "include", "LD_LIBRARY_PATH": mvautils / "lib"}
    for name, folder in {**added, "PATH": OWN_PROGRAMS}.items():
        environment[name] = ":".join(filter(None, [environment.get(name), str(folder)]))
    return {**environment, "KOZA_MVAUTILS": str(mvautils)}


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_prints_what_it_shows(page, in_a_release, tmp_path):
    printed = run(page, tmp_path, in_a_release)
    shown = [line for kind, text in blocks_of(page) if kind == "text" for line in text.splitlines()]
    assert shown
    assert [line for line in shown if wording(line.rstrip(".")) not in wording(printed)] == []
    # These lines show one event's score from several programs.
    scores = [float(each) for each in re.findall(r"^\w+ gives (\S+)$", printed, re.MULTILINE)]
    assert scores == pytest.approx(scores[:1] * len(scores), abs=2e-5)


def links_of(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    return [page.parent / each for each in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)]


@pytest.mark.parametrize("page", PAGES + TUTORIALS, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    assert [target for target in links_of(page) if not target.exists()] == []


def test_the_index_links_to_every_page():
    """Its toctrees make the site's menu, but are no links on GitHub."""
    assert {*PAGES[1:], *TUTORIALS} - {INDEX, *links_of(INDEX)} == set()


@pytest.mark.parametrize("package", ["koza", "koza.data", "koza.training"])
def test_the_reference_has_every_public_name(package):
    entries = re.findall(r"^\.\. auto\w+:: ([\w.]+)", API.read_text(), re.MULTILINE)
    shown = [resolve_name(entry) for entry in entries]
    module = resolve_name(package)
    assert [name for name in module.__all__ if getattr(module, name) not in shown] == []


def test_the_page_on_installing_has_every_extra():
    extras = set(metadata("koza-hep").get_all("Provides-Extra")) - {"bench", "docs", "test"}
    rows = re.findall(r"^\| (`.*?) \|", (TOP / "docs" / "installing.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(rows))) == extras

import re
from dataclasses import fields

import pytest

from helpers import ROOT, page
from srbench import hookspecs
from srbench.cli import main
from srbench.metrics.protocols import PROTOCOLS
from srbench.registry import installed
from srbench.results.tables import COLUMNS
from srbench.specs import CommonOptions

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]
COMMAND_PAGES = dict.fromkeys(["run", "list", "upscale"], "commands.md") | {
    "leaderboard": "reports.md",
    "report": "reports.md",
    "compare": "ci.md",
    "explain": "scoring.md",
    "fetch": "datasets.md",
    "train": "training.md",
    "cache": "scaling.md",
}


def unmentioned(names, text):
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)]


def with_options(offers):
    return [name for offer in offers for name in (offer.name, *(each.name for each in fields(offer.options)))]


@pytest.mark.parametrize("command", main.commands)
def test_every_command_and_flag_is_documented(command):
    flags = [
        flag for option in main.commands[command].params for flag in option.opts if flag.startswith("--")
    ]
    assert unmentioned([f"srbench {command}", *flags], page(COMMAND_PAGES[command]) + "--debug") == []


def test_everything_on_offer_is_documented():
    registry = installed()
    for names, pages in (
        ([name for name in vars(hookspecs) if name.startswith("srbench_")], "plugins.md"),
        (
            with_options(registry.methods.values()) + [f.name for f in fields(CommonOptions)],
            "methods.md your-model.md",
        ),
        (with_options(registry.degradations.values()), "degradations.md"),
        (registry.datasets, "datasets.md"),
        ([*registry.metrics, *PROTOCOLS], "scoring.md"),
        ([name for table in COLUMNS.values() for name in table], "run-folder.md"),
    ):
        assert unmentioned(names, "".join(map(page, pages.split()))) == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]

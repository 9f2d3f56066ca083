"""Telling the user what was done with their files."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from foldgauge_ingest.targets.target_files import Layout
from foldgauge_schemas.records import Rejection

log = logging.getLogger("foldgauge")
_MOST_LINES = 20


def report_rejections(rejected: Sequence[Rejection]) -> None:
    """Say which files were set aside, and why."""
    for rejection in rejected:
        log.warning("Set aside %s: %s", rejection.path, rejection.cause)


def report_layout(layout: Layout) -> None:
    """Say which files were passed over, and what was in doubt."""
    for reason, items in layout.passed_over.items():
        log.info("Passed over, as %s: %s", reason, _and_more(items[0].path, len(items)))
    for warning in layout.warnings[:_MOST_LINES]:
        log.warning("%s", warning)


def _and_more(example: str, count: int) -> str:
    return f"{example} and {count - 1} more" if count > 1 else example


def report_notes(notes: Iterable[tuple[str, str | None]]) -> None:
    """Say what was chosen, dropped or repaired in the files: a line for each kind of note."""
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for path, joined in notes:
        for note in joined.split("; ") if joined else ():
            counts[note] += 1
            examples.setdefault(note, path)
    for note, count in counts.most_common(_MOST_LINES):
        log.info("Note: %s (%s)", note, _and_more(examples[note], count))
    if len(counts) > _MOST_LINES:
        log.info("There are %d more kinds of note.", len(counts) - _MOST_LINES)

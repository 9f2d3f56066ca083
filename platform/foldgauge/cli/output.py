"""Printing results. They go to standard output; everything else goes to standard error."""

import logging
import sys
from typing import TYPE_CHECKING

from foldgauge.cli.options import Format

if TYPE_CHECKING:
    import polars as pl


def print_frame(frame: "pl.DataFrame", output_format: Format) -> None:
    """Print a whole frame."""
    from foldgauge.output.tables import to_csv, to_json, to_text

    if output_format is Format.json:
        sys.stdout.write(to_json(frame) + "\n")
    else:
        sys.stdout.write(to_csv(frame) if output_format is Format.csv else to_text(frame))


def print_best_models(best: "pl.DataFrame", output_format: Format) -> None:
    """Print rows of `best_models`, in place of a leaderboard."""
    is_for_reading = output_format is Format.table
    print_frame(best.select(c for c in best if c.count() or not is_for_reading), output_format)
    logging.getLogger("foldgauge").info(
        "There is no leaderboard, which needs a file native.* beside the models, so these are the "
        "best models. For a closer look: foldgauge select TARGET --out FOLDER"
    )


def print_leaderboard(leaderboard: "pl.DataFrame", output_format: Format) -> None:
    """Print rows of `method_summary`, or say why there are none."""
    from foldgauge.output.report.presenting import coverage_notes, without_idle_columns

    log = logging.getLogger("foldgauge")
    if leaderboard.is_empty():
        log.info(
            "There is no leaderboard, which needs scored models and a file native.* beside them. "
            'For the scores alone: foldgauge sql "FROM model_scores"'
        )
    if output_format is not Format.table:
        print_frame(leaderboard, output_format)
    elif leaderboard.height:
        boards = leaderboard.partition_by("target_type", as_dict=True)
        for (target_type,), rows in boards.items():
            if len(boards) > 1:
                sys.stdout.write(f"{str(target_type).capitalize()}:\n")
            _print_board(without_idle_columns(rows))
        for note in coverage_notes(leaderboard):
            log.info(note)


def _print_board(board: "pl.DataFrame") -> None:
    """Print the figures for interfaces under the others, since together they fit no terminal."""
    print_frame(board.drop("^interface_.*$"), Format.table)
    if "interface_rank" in board:
        sys.stdout.write("\n")
        rows = board.select("dataset", "pool", "method", "^interface_.*$")
        order = "dataset", "pool", "interface_rank"
        print_frame(rows.sort(order, nulls_last=True, maintain_order=True), Format.table)

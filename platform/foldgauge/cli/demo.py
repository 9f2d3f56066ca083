"""`foldgauge demo`."""

import logging
import shlex

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_leaderboard

_NEXT = """
Next, try:
  foldgauge dashboard{store}
  foldgauge report --out report{store}
  foldgauge sql "FROM model_scores LIMIT 5"{store}
  foldgauge rank {target} --method apollo --out ranked
And with your own files:
  foldgauge rank MODELS --out ranked     which model to trust; no native needed
  foldgauge run FOLDER_OF_TARGETS        which method is best; needs natives"""


def demo(
    workers: options.Workers = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Build and score a small simulated example. No data or network is needed."""
    from foldgauge.api.demo import demo_folder

    print_leaderboard(foldgauge.demo(workers=workers, store=store), output_format)
    logging.getLogger("foldgauge").info(
        _NEXT.format(
            store="" if store is None else f" --store {shlex.quote(str(store))}",
            target=shlex.quote(str(demo_folder(store) / "SIM004")),
        )
    )

"""`foldgauge rank`."""

import logging
import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from foldgauge.methods.applying import caution, misfit
from foldgauge.names import method_label
from foldgauge.options import Reading, with_shared_options
from foldgauge.output.ranking.findings import verdict
from foldgauge.output.ranking.of_files import distinct_models, ranking_of, report_numbering
from foldgauge.output.ranking.ranking import Ranking, stacked
from foldgauge.pipeline.choosing import choose_methods
from foldgauge.pipeline.in_memory import Unscored, score_pools
from foldgauge.pipeline.notes import report_layout, report_rejections
from foldgauge_ingest.files.given import Named, sources_of
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.loaded_target import LoadedTarget
from foldgauge_ingest.targets.pools import list_causes, read_pools
from foldgauge_schemas.errors import FoldgaugeError, UsageError
from foldgauge_schemas.records import Rejection

AnyPath = str | os.PathLike[str]
log = logging.getLogger("foldgauge")


@dataclass(frozen=True)
class Ranked:
    """The table that `rank` returns, what is to be said about it, and the files with no score.

    With several targets, `best` has a row for each.
    """

    table: pl.DataFrame
    rejected: Sequence[Rejection]
    verdict: Sequence[str]
    cautions: Sequence[str] = ()
    best: pl.DataFrame | None = None

    def log_findings(self) -> None:
        """Say which files got no score, and what the ranking means."""
        report_rejections(self.rejected)
        for sentence in self.verdict:
            log.info("%s", sentence)
        for sentence in self.cautions:
            log.warning("%s", sentence)


@with_shared_options
def rank(
    models: object,
    *,
    sequence: AnyPath | None = None,
    method: str = "gauge",
    out: AnyPath | None = None,
    reading: Reading,
    no_confidence: bool = False,
    profile: AnyPath | None = None,
    workers: int | None = None,
) -> pl.DataFrame:
    """Rank the models of each protein or complex, best first. No store and no native are needed.

    Cautions about the pool, and files that got no score, go to the logger `foldgauge`.

    Parameters
    ----------
    models
        Files, folders or archives, such as a predictor's output; PDB or mmCIF text; structures of
        gemmi or Biotite. Give one, a list, or a mapping of names to models.
    sequence : path, optional
        A FASTA file. By default a target folder's `sequence.fasta`, or the models' own sequence.
    out : path, optional
        A folder for the table, the models to look at, scripts that open them, and an HTML page.
    no_confidence : bool
        Let gauge judge the coordinates alone, and ignore the predictors' own confidence.
    profile : path, optional
        A PSSM or an alignment, for the methods that use a profile.

    Returns
    -------
    DataFrame
        `rank`, `model` and `score`; the 90% interval and predicted lDDT where the method gives
        them; for complexes `interface_score`; `cluster`, `top_five` and `coverage`; the
        predictor's own `plddt`, `ptm`, `iptm`, `own_score` and `own_error`; and `same_as`, `note`
        and `path`. A copy of a model takes no part in any consensus, and has the score of the
        model named in `same_as`. Several targets add the column `target`, and each has a rank 1.

    Examples
    --------
    >>> table = foldgauge.rank("my_targets", method="apollo")
    >>> table.filter(rank=1)["target"].to_list()
    ['T0759', 'T0922-D1']
    """
    ranker = Ranker(models, reading, method, no_confidence, workers, sequence, profile)
    ranked = ranker.rank(out)
    ranked.log_findings()
    return ranked.table


class Ranker:
    """Does the work of `rank`. It reads the models when it is made."""

    def __init__(
        self,
        models: object,
        reading: Reading,
        method: str,
        no_confidence: bool = False,
        workers: int | None = None,
        sequence: AnyPath | None = None,
        profile: AnyPath | None = None,
    ) -> None:
        if not (sources := sources_of(models)):
            raise UsageError("Name at least one model, folder or archive.")
        self._methods = choose_methods([method], no_confidence=no_confidence)
        self._method, self._workers = self._methods[-1], workers
        self._label = method_label(self._method.name, self._method.origin)
        self._contents = {
            str(s): s.content
            for s in sources
            if isinstance(s, Named) and isinstance(s.content, bytes)
        }
        self._pools = read_pools(
            sources,
            Choices(**vars(reading)),
            sequence=None if sequence is None else Path(sequence),
            profile=None if profile is None else Path(profile),
            report=report_layout,
        )
        self._unranked = list(self._pools.unusable)
        self.targets = list(self._pools.files)

    def rank(self, out: AnyPath | None) -> Ranked:
        """Rank every target, and write the results if there is an `out`."""
        if len(self.targets) > 1:
            return self._rank_many(None if out is None else Path(out))
        if out is None:
            ranking = self.only_ranking(with_combinations=False)
        else:
            from foldgauge.output.ranking.results_folder import PAGE, check_folder, write_results

            check_folder(Path(out))
            write_results(Path(out), ranking := self.only_ranking(with_combinations=True))
            log.info("Wrote the tables and the models. Open %s in a browser.", Path(out) / PAGE)
        return Ranked(ranking.table, ranking.rejected, verdict(ranking.pool), ranking.cautions)

    def only_ranking(self, *, with_combinations: bool) -> Ranking:
        """Rank the one target that there is."""
        (ranking,) = self._rankings(with_combinations=with_combinations)
        return replace(ranking, rejected=[*ranking.rejected, *self._unranked])

    def _rank_many(self, out: Path | None) -> Ranked:
        from foldgauge.output.ranking.results_folder import INDEX, TargetFolders

        folders = None if out is None else TargetFolders(out)
        count = self._pools.model_count
        log.info(
            "Read %d models of %d targets. Ranking by %s.", count, len(self.targets), self._label
        )
        tables, bests, rejected, said = [], [], list[Rejection](), dict[str, None]()
        for ranking in self._rankings(with_combinations=folders is not None):
            tables.append(
                ranking.table.select(pl.lit(ranking.pool.target.name).alias("target"), "*")
            )
            bests.append(ranking.best())
            rejected += ranking.rejected
            said |= dict.fromkeys(filter(None, [caution(self._method, ranking.pool.target)]))
            if folders:
                folders.add(ranking)
        rejected += self._unranked
        if not tables:
            raise FoldgaugeError(f"No target could be ranked.{list_causes(rejected)}")
        table, best = stacked(tables), stacked(bests)
        where = "--out writes a page for each, with its models and what to beware of."
        if out and folders:
            folders.finish(table, best, self._label, rejected)
            where = f"Open {out / INDEX} in a browser."
        summary = f"Ranked {len(tables)} of {len(self.targets)} targets, each by itself. {where}"
        return Ranked(table, rejected, [summary], list(said), best)

    def _rankings(self, *, with_combinations: bool) -> Iterator[Ranking]:
        waiting: deque[LoadedTarget] = deque()

        def pools() -> Iterator[Unscored]:
            for loaded in self._pools:
                if pool := self._to_score(loaded):
                    waiting.append(loaded)
                    yield pool

        count = self._pools.model_count
        for scored in score_pools(pools(), self._methods, count, workers=self._workers):
            loaded = waiting.popleft()
            try:
                yield ranking_of(
                    loaded,
                    scored,
                    self._method,
                    self._contents,
                    with_combinations=with_combinations,
                )
            except FoldgaugeError as error:
                self._give_up(loaded, error)

    def _to_score(self, loaded: LoadedTarget) -> Unscored | None:
        if not loaded.names:
            self._unranked += loaded.rejected
            return None
        try:
            pool = distinct_models(loaded)
            for method in reversed(self._methods):
                if reason := misfit(method, pool.target):
                    raise UsageError(reason)
        except UsageError as error:
            self._give_up(loaded, error)
            return None
        if len(self.targets) == 1:
            log.info(
                "Read %d model(s) of %d residues: %d distinct. %d file(s) refused. Ranking by %s.",
                len(loaded.names),
                len(pool.target.sequence),
                len(pool.names),
                len(loaded.rejected) + len(self._unranked),
                self._label,
            )
            report_numbering(loaded, pool.target)
        return pool

    def _give_up(self, loaded: LoadedTarget, error: FoldgaugeError) -> None:
        """Stop if it is the only target. One of many must not keep the others from their scores."""
        if len(self.targets) == 1:
            raise type(error)(
                f"{error}{list_causes([*loaded.rejected, *self._unranked])}"
            ) from None
        self._unranked += [Rejection(f"target {loaded.name}", str(error)), *loaded.rejected]

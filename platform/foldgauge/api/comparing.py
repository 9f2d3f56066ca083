"""The work of `compare`: from models and natives to the rows of its table."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from foldgauge.output.comparison import Comparison, Row, Table
from foldgauge.pipeline.notes import report_layout
from foldgauge.progress import progress_bar
from foldgauge.truth.judge import judge_of
from foldgauge.truth.result import Truth
from foldgauge_ingest.files.given import Source
from foldgauge_ingest.files.pair_lists import Pair
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.loaded_target import load_files
from foldgauge_ingest.targets.native_pairing import NativePairing
from foldgauge_ingest.targets.paired import Paired
from foldgauge_ingest.targets.reader import FoundFiles, find_files, read_native
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Rejection, Structure

_Scorer = Callable[[FoundFiles], Iterator[list[Row]]]


@dataclass
class Comparer:
    """Makes rows of `table`, and gathers what there is to say about the files."""

    table: Table
    measures: Sequence[str] | None
    whole_native: bool
    choices: Choices
    scored: int = 0
    rejected: list[Rejection] = field(default_factory=list)
    notes: dict[tuple[str, str], None] = field(default_factory=dict)

    def pool_rows(self, models: Sequence[Source], native: Source) -> list[Row]:
        """Return the rows of models that share one native."""
        score, rows = self._scorer(native), []
        found = find_files(models, self.choices, one_pool=True)
        with progress_bar("Comparing", _model_count(found)) as advance:
            for own in score(found):
                rows += own
                advance()
        return rows

    def pair_rows(self, pairs: Sequence[Pair]) -> list[Row]:
        """Return the rows of each pair in turn. A native is read and prepared only once."""
        by_native, rows = defaultdict(list), {}
        for pair in pairs:
            by_native[pair.native].append(pair)
        with progress_bar("Comparing", len(pairs)) as advance:
            for native, own in by_native.items():
                try:
                    score = self._scorer(native)
                except InputError as error:
                    self._reject(native, error)
                    continue
                for pair in own:
                    try:
                        rows[pair] = self._of_pair(pair, score)
                    except InputError as error:
                        self._reject(pair.model, error)
                    advance()
        return [row for pair in pairs for row in rows.get(pair, ())]

    def _reject(self, source: Source, error: InputError) -> None:
        self.rejected.append(Rejection(str(source), str(error).removeprefix(f"{source}: ")))

    def _of_pair(self, pair: Pair, score: _Scorer) -> list[Row]:
        found = find_files([pair.model], self.choices, one_pool=True, look_beside=False)
        if not (count := _model_count(found)) and not found.layout.rejected:
            raise InputError("it holds no models.")
        holds_many = count > 1 or (isinstance(pair.model, Path) and pair.model.is_dir())
        name = pair.model_name.rstrip("/")
        return [
            row
            | {"model": f"{name}/{row['model']}" if holds_many else name}
            | {"native": pair.native_name}
            for own in score(found)
            for row in own
        ]

    def _scorer(self, native: Source) -> _Scorer:
        """Return a function that yields the rows of each model of a pool; none if it is refused."""
        experiment = read_native(native)
        as_they_are = NativePairing(experiment, self.choices, None)

        @functools.lru_cache(maxsize=8)
        def judge(reference: Paired) -> Callable[[Structure], Truth]:
            return judge_of(reference.as_native(), self.measures, whole_native=self.whole_native)

        def score(found: FoundFiles) -> Iterator[list[Row]]:
            (((_, target), files),) = found.layout.targets.items()
            files.check_size()
            report_layout(found.layout)
            self.rejected += found.layout.rejected
            pairing = as_they_are
            # Only a FASTA, or other models with more chains, can show that a model lacks some.
            if "fasta" in files.texts or len({len(f.chains) for f in found.chains.values()}) > 1:
                pool = load_files(target, files, found.chains).placed.sequence
                pairing = NativePairing(experiment, self.choices, pool)
            for name, item in files.models.items():
                try:
                    if item.structure is None:
                        raise InputError(item.problem)
                    model, reference = pairing.pair(found.chains[item.structure])
                    truth = judge(reference)(model.as_model())
                except InputError as error:
                    self.rejected.append(Rejection(item.path, str(error)))
                    yield []
                    continue
                self.scored += 1
                self.notes[item.path, model.note] = self.notes[str(native), reference.note] = None
                compared = Comparison(truth, model, reference)
                yield [{"model": name} | row for row in self.table.rows(compared)]

        return score


def _model_count(found: FoundFiles) -> int:
    return sum(len(files.models) for files in found.layout.targets.values())

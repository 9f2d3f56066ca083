"""An outside command as a method. It is given PDB files and prints scores. No shell is used."""

import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from foldgauge.methods.base import CannotScore, Model, Outcome, Pool, PoolResult, Subject, TryAgain
from foldgauge.methods.recipe import Value
from foldgauge.pipeline.plugins.isolation import TimeLimit, Values
from foldgauge.structure_files import structure_text
from foldgauge_schemas.records import Estimate, Structure, Target

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PLACE = re.compile(r"\{([A-Za-z_]\w*)\}")
_FILE_NAME = "model_{:05d}.pdb"  # Users' model names never reach a command line.


@dataclass(frozen=True)
class Command:
    """Its words may hold `{model}`, a file, or `{models}`, a folder; and `{sequence}`, a FASTA.

    Any other `{name}` is a parameter, and stays as it is unless it is given a value.
    """

    words: tuple[str, ...]
    limit: TimeLimit

    @property
    def parameters(self) -> list[str]:
        named = dict.fromkeys(_PLACE.findall(" ".join(self.words)))
        return [name for name in named if name not in ("model", "models", "sequence")]

    def score_model(self, model: Model, /, **values: Value) -> Estimate:
        """Take the number that ends the last line."""
        output = self._output(model, [model.structure], values)
        found = re.search(rf"(?:^|[\s,;:=])({_NUMBER})\s*\Z", output)
        if not found:
            raise CannotScore(f"its output does not end with a number: {output[-60:]!r}")
        return Estimate(float(found[1]))

    def score_pool(self, pool: Pool, /, **values: Value) -> PoolResult:
        """Take the lines that give a model's file and then its score."""
        output = self._output(pool, list(pool.structures), values)
        lines = re.findall(rf"model_(\d+)(?:\.pdb)?[ \t,;]+({_NUMBER})(?![^\s,;])", output)
        scores: dict[int, Outcome] = {int(index): Estimate(float(score)) for index, score in lines}
        missing = CannotScore("the command printed no score for it")
        return PoolResult([scores.get(index, missing) for index in range(len(pool.names))])

    def _output(self, subject: Subject, structures: list[Structure], values: Values) -> str:
        self.limit.check(values)
        with tempfile.TemporaryDirectory(prefix="foldgauge-") as scratch:
            folder, fasta = Path(scratch, "models"), Path(scratch, "sequence.fasta")
            folder.mkdir()
            fasta.write_text(_fasta(subject.target), encoding="utf-8")
            for index, structure in enumerate(structures):
                file = folder / _FILE_NAME.format(index)
                file.write_text(structure_text(structure), encoding="utf-8")
            places = {"model": folder / _FILE_NAME.format(0), "models": folder, "sequence": fasta}
            given = {**values, **places}
            words = [
                _PLACE.sub(lambda match: str(given.get(match[1], match[0])), word)
                for word in self.words
            ]
            start, pipe = time.perf_counter(), subprocess.PIPE
            try:
                process = subprocess.Popen(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=pipe,
                    stderr=pipe,
                    start_new_session=True,
                )
            except OSError as error:
                raise TryAgain(f"{words[0]} cannot be started: {error.strerror}") from None
            with self.limit.watching(process, self.limit.for_subject(subject)) as begin:
                begin(values)
                output, errors = (data.decode(errors="replace") for data in process.communicate())
        subject.meter.add(time.perf_counter() - start)
        if process.returncode:
            last_words = errors.replace(scratch, "").strip().rpartition("\n")[2][:200]
            raise TryAgain(f"it crashed, with exit status {process.returncode}: {last_words}")
        return output


def _fasta(target: Target) -> str:
    records = {chain.name: target.sequence[chain.rows] for chain in target.chains}
    records = records or {"target": target.sequence}
    return "".join(f">{name}\n{letters.upper()}\n" for name, letters in records.items())

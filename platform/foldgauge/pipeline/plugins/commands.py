"""An outside command as a method. It is given PDB files and prints scores. No shell is used."""

import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from foldgauge.methods.base import CannotScore, Model, Outcome, Pool, PoolResult, Subject, TryAgain
from foldgauge.pipeline.plugins.isolation import TimeLimit
from foldgauge.structure_files import structure_text
from foldgauge_schemas.records import Estimate, Structure

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_FILE_NAME = "model_{:05d}.pdb"  # Users' model names never reach a command line.


@dataclass(frozen=True)
class Command:
    """Its words may hold `{model}`, a file, or `{models}`, a folder; and `{sequence}`, a FASTA."""

    words: tuple[str, ...]
    limit: TimeLimit

    def score_model(self, model: Model) -> Estimate:
        """Take the number that ends the last line."""
        output = self._output(model, [model.structure])
        found = re.search(rf"(?:^|[\s,;:=])({_NUMBER})\s*\Z", output)
        if not found:
            raise CannotScore(f"its output does not end with a number: {output[-60:]!r}")
        return Estimate(float(found[1]))

    def score_pool(self, pool: Pool) -> PoolResult:
        """Take the lines that give a model's file and then its score."""
        output = self._output(pool, list(pool.structures))
        lines = re.findall(rf"model_(\d+)(?:\.pdb)?[ \t,;]+({_NUMBER})(?![^\s,;])", output)
        scores: dict[int, Outcome] = {int(index): Estimate(float(score)) for index, score in lines}
        missing = CannotScore("the command printed no score for it")
        return PoolResult([scores.get(index, missing) for index in range(len(pool.names))])

    def _output(self, subject: Subject, structures: list[Structure]) -> str:
        self.limit.check()
        with tempfile.TemporaryDirectory(prefix="foldgauge-") as scratch:
            folder, fasta = Path(scratch, "models"), Path(scratch, "sequence.fasta")
            folder.mkdir()
            fasta.write_text(f">target\n{subject.target.sequence}\n")
            for index, structure in enumerate(structures):
                (folder / _FILE_NAME.format(index)).write_text(structure_text(structure))
            places = {"model": folder / _FILE_NAME.format(0), "models": folder, "sequence": fasta}
            words = [
                re.sub(r"\{(models?|sequence)\}", lambda match: str(places[match[1]]), word)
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
            with self.limit.watching(process, self.limit.for_subject(subject)):
                output, errors = (data.decode(errors="replace") for data in process.communicate())
        subject.meter.add(time.perf_counter() - start)
        if process.returncode:
            last_words = errors.replace(scratch, "").strip().rpartition("\n")[2][:200]
            raise TryAgain(f"it crashed, with exit status {process.returncode}: {last_words}")
        return output

"""What a QA method is, what it is given and what it returns."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from foldgauge.methods.meter import Meter
from foldgauge.methods.recipe import Recipe
from foldgauge_schemas.records import Confidence, Decision, Estimate, Structure, Target

if TYPE_CHECKING:
    from foldgauge.geometry.complex_pairs import ComplexPairs
    from foldgauge.geometry.pairs import PairTable, Panel
    from foldgauge.methods.features.sequence.prediction import SequencePrediction

Kind = Literal["single", "pairwise", "hybrid", "combination"]
Origin = Literal["exact", "re-derived", "own", "user", "imported"]

Judges = Literal["chains", "complexes", "both"]


class CannotScore(Exception):
    """Raised by a method, or given in place of one estimate, with the cause in words."""


class TryAgain(CannotScore):
    """A cause that may pass, such as a crash or no network: the next run tries again."""


Outcome = Estimate | CannotScore
ChoosePanel = Callable[[Target, np.ndarray, Mapping[str, Sequence[Outcome]]], "Panel"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Subject:
    """What a method scores. There are no predictions unless the method sets `needs_sequence`.

    A chain has a `prediction`. A complex has `chain_predictions`, by its proteins' entities.
    """

    target: Target
    prediction: "SequencePrediction | None" = None
    chain_predictions: "Mapping[int, SequencePrediction]" = field(default_factory=dict)
    memo: dict[object, Any] = field(default_factory=dict, repr=False)
    meter: Meter = field(default_factory=Meter, repr=False)

    @property
    def predicted(self) -> "SequencePrediction":
        """What was predicted from the target's sequence."""
        if self.prediction is None:
            raise CannotScore("there are no sequence predictions for this target")
        return self.prediction


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Subject):
    """One model, laid out on the target's sequence, and what its predictor says of it."""

    name: str
    structure: Structure
    confidence: Confidence = field(default_factory=Confidence)


@dataclass(frozen=True, eq=False, kw_only=True)
class Pool(Subject):
    """N models that are scored together, in order of name.

    Exact copies of a model are not among them. `confidences` has what each model's predictor says
    of it. `estimates` holds the outcomes of the methods in `needs`, one a model.
    """

    names: Sequence[str]
    structures: Sequence[Structure]
    confidences: Sequence[Confidence] = ()
    pair_table: "PairTable | None" = None
    complex_table: "ComplexPairs | None" = None
    estimates: Mapping[str, Sequence[Outcome]] = field(default_factory=dict)

    @property
    def pairs(self) -> "PairTable":
        """Every model against every reference model."""
        if self.pair_table is None or len(self.names) < 2:
            raise CannotScore("a pairwise method needs two models or more")
        return self.pair_table

    @property
    def complex_pairs(self) -> "ComplexPairs":
        """The same for a complex, with a chain mapping for each pair."""
        if self.complex_table is None or len(self.names) < 2:
            raise CannotScore("a pairwise method needs two models or more")
        return self.complex_table

    def scores(self, method: str) -> np.ndarray:
        """Return another method's scores, shape (N,); NaN where it gave none."""
        outcomes = self.estimates[method]
        return np.array([o.score if isinstance(o, Estimate) else np.nan for o in outcomes])


@dataclass(frozen=True)
class PoolResult:
    """One outcome for each model of a pool, in its order, and the choices behind them."""

    outcomes: Sequence[Outcome]
    decisions: Sequence[Decision] = ()


_Subject = TypeVar("_Subject", bound=Subject)
_Value = TypeVar("_Value")


def shared(compute: Callable[[_Subject], _Value]) -> Callable[[_Subject], _Value]:
    """Compute an input once for a model or pool, however many methods ask for it."""

    @functools.wraps(compute)
    def remembered(subject: _Subject) -> _Value:
        if compute not in subject.memo:
            with subject.meter.timing(compute):
                subject.memo[compute] = compute(subject)
        subject.meter.use(compute)
        value: _Value = subject.memo[compute]
        return value

    return remembered


@dataclass(frozen=True, kw_only=True)
class MethodInfo:
    """What all methods declare.

    Attributes
    ----------
    version : str
        Change it when the scores would change, and stored ones become stale.
    judges : {"chains", "complexes", "both"}
        The targets that it is for. It is not run on others; but see `chain_by_chain`.
    on_complexes : Method, optional
        What runs in its place on a complex. foldgauge fills this in.
    needs_sequence : bool
        Whether the method reads `predicted`.
    needs_confidence : bool
        Whether it reads `confidence` or `confidences`, so that its scores go stale with them.
    requires : {"plddt", "plddts", "iptm", "pae"}, optional
        The field of `confidence` without which a model is not given to a single-model method.
    same_score_as : str, optional
        The method whose global score this one repeats by definition. Tests count the two once.
    trained_on : callable or sequence of str, optional
        Whether the weights that score a target of this sequence were fitted on that protein. A
        user's method lists its training targets instead: names, sequences or FASTA files.
    weights : tuple of str
        The shipped weights that its scores depend on. The registry fills this in.
    recipe : Recipe, optional
        Its parameters and source, which foldgauge fills in.
    """

    name: str
    title: str = ""
    origin: Origin = "user"
    citation: str = ""
    version: str = "1"
    judges: Judges = "chains"
    on_complexes: "Method | None" = None
    needs_sequence: bool = False
    needs_confidence: bool = False
    requires: Literal["plddt", "plddts", "iptm", "pae"] | None = None
    same_score_as: str | None = None
    trained_on: Callable[[str], bool] | Sequence[str] | None = None
    weights: tuple[str, ...] = ()
    recipe: Recipe | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, kw_only=True)
class SingleMethod(MethodInfo):
    """A method that scores one model by itself."""

    score: Callable[[Model], Estimate]
    kind: Kind = "single"


@dataclass(frozen=True, kw_only=True)
class PoolMethod(MethodInfo):
    """A method that scores a pool, from its pairs or from the methods named in `needs`.

    With `remembers`, the pool's `estimates` also hold the method's own earlier ones, for the
    models that have not changed. It may reuse what depends on the model alone. For the other
    models they hold what `each_model` gave, which runs beside the single-model methods.

    In a pool of chains too large to compare in full, `choose_panel` picks the method's references,
    given the CA traces over the judged range and the outcomes of the single-model `needs`.
    """

    score: Callable[[Pool], PoolResult]
    kind: Kind = "pairwise"
    needs_pairs: bool = True
    needs: tuple[str, ...] = ()
    remembers: bool = False
    each_model: Callable[[Model], Estimate] | None = None
    choose_panel: ChoosePanel | None = None


Method = SingleMethod | PoolMethod

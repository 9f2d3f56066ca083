"""What a table or figure is of, and whose data it shows."""

from foldgauge.evaluation.reader import StoreReader, remembered
from foldgauge.evaluation.study import TARGET_CLASSES, Study
from foldgauge.output.report.wording import series
from foldgauge_schemas.casp_names import TARGET

_SIMULATED_MODEL = r"^Sim-[A-Z][a-z]+\d*_TS\d$"
_CASP_TARGET = f"^{TARGET}"
CASP_CREDIT = (
    "Models by CASP's predictor groups; natives from the Protein Data Bank; CASP is run by the "
    "Protein Structure Prediction Center."
)
SIMULATED = "Simulated data: these figures say nothing about real proteins."


@remembered
def provenance(source: StoreReader, dataset: str) -> str:
    """Return the label of simulated data, the credit for CASP's, or nothing."""
    if _has(source, dataset, "model", _SIMULATED_MODEL):
        return SIMULATED
    if not _has(source, dataset, "target", _CASP_TARGET):
        return ""
    has_others = _has(source, dataset, "target", _CASP_TARGET, matching=False)
    return "For CASP's targets: " * has_others + CASP_CREDIT


def _has(
    source: StoreReader, dataset: str, column: str, pattern: str, matching: bool = True
) -> bool:
    named = (
        f"SELECT 1 FROM {table} WHERE dataset = $1 AND regexp_matches({column}, $2) = $3"
        for table in ("models", "true_scores", "predicted_scores")
    )
    query = " UNION ALL ".join(named) + " LIMIT 1"
    return not source.query(query, dataset, pattern, matching).is_empty()


def scope(study: Study) -> str:
    """Return in words which part of the store a study is about."""
    parts = [f"the dataset {study.dataset}"]
    parts += [] if study.pool == "all" else [f"pool {study.pool}"]
    parts += [] if study.target_class == "all" else [TARGET_CLASSES[study.target_class]]
    parts += [f"its {study.target_type}"] if study.target_type else []
    parts += ["by domain"] if study.by_domain else []
    choice = study.choice
    parts += [f"split {choice.split}"] if choice.split else []
    parts += [f"only {series(choice.targets)}"] if choice.targets else []
    parts += [f"without {series(choice.exclude)}"] if choice.exclude else []
    parts += [f"where {choice.where}"] if choice.where else []
    return ", ".join(parts)

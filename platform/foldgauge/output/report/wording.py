"""Names, headings and figures as a reader meets them, in sentences, tables and charts alike."""

from collections.abc import Sequence

from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.reader import StoreReader, remembered
from foldgauge.evaluation.scores import direction
from foldgauge.evaluation.study import Study
from foldgauge.names import method_label
from foldgauge_schemas.imported import IMPORTED
from foldgauge_schemas.measures import TRUE_MEASURES

_TRUTHS = {name: measure.title for name, measure in TRUE_MEASURES.items()} | {
    "ca_distance": "CA distance",
    "local_lddt": "local lDDT",
    "patch_qs": "patch QS",
    "patch_dockq": "patch DockQ",
    "in_interface": "being in a true interface",
}
_HEADINGS = {
    "p": "p",
    "p_holm": "p (Holm)",
    "rank_biserial": "Rank-biserial r",
    "label": "Method",
    "column": "Against",
    "against_value": "Value against",
    "true": "True score",
    "true_distance": "True error (Å)",
    "error": "Predicted error (Å)",
    "predicted": "Predicted error (Å)",
    "distance_from": "True error from (Å)",
    "z_sum": "Summed Z",
    "z_first": "Summed Z, first model",
    "z_best_of_five": "Summed Z, best of five",
    "two_pass_z_first": "Two-pass Z, first model",
    "z_change": "Change in Z",
    "pooled_auc": "Pooled AUC",
    "rank_of_five": "Rank on best of five",
    "best_of_picks": "Best of all picks",
    "best_in_pool": "Best of the pool",
    "stage1": "Stage 1",
    "stage2": "Stage 2",
    "in_sample_loss": "Loss in sample",
    "cross_validated_loss": "Loss, cross-validated",
    "ms_per_model": "CPU ms a model",
    "with_truth": "With a true score",
    "trained_on": "Trained on",
    "capri": "CAPRI class",
    "would_rank": "Would rank",
    "interface_rank": "Rank, interface",
    "interface_lowered_by_skipping": "Lowered by skipping, interface",
    "interface_from": "Interface judged by",
}
_AROUND_A_MEASURE = {
    ("own_", ""): "{} on its own targets",
    ("interface_", ""): "{}, interface",
    ("z_", ""): "Summed Z, {}",
    ("", "_before"): "{} before",
    ("", "_change"): "Change in {}",
}


@remembered
def shown_names(source: StoreReader) -> dict[str, str]:
    """Return each method's label. An imported one says so only where its name is taken."""
    labels = {name: method_label(name, origin) for name, origin in source.origins().items()}
    taken = set(labels.values())
    for name, label in labels.items():
        if (bare := label.removeprefix(IMPORTED)) != label:
            labels[name] = f"{bare} (imported)" if bare in taken else bare
    return labels


def shown(study: Study, method: str) -> str:
    return shown_names(study.source).get(method, method)


def truth_name(truth: str) -> str:
    """Return the usual spelling of a true measure."""
    return _TRUTHS.get(truth, truth)


def true_title(study: Study) -> str:
    """Return the yardstick's name with its unit."""
    name = truth_name(study.yardstick)
    if direction(study.yardstick) < 0:
        known = TRUE_MEASURES.get(study.yardstick)
        return f"{name}, {known.unit}" if known and known.unit else name
    return f"{name}, 0-1"


def measure_title(study: Study, measure: str) -> str:
    in_true_units = measure in ("loss", "top_true", "absolute_error")
    return MEASURES[measure].title + (f" ({true_title(study)})" if in_true_units else "")


def in_sentence(title: str) -> str:
    """Return a title without its capital, unless that belongs to a name."""
    keeps = title.startswith(("Pearson", "Spearman", "Kendall", "Z-")) or title[:2].isupper()
    return title if keeps else title[0].lower() + title[1:]


def heading(column: str) -> str:
    """Return the plain heading of a column. That of `MEASURE:YARDSTICK` is the yardstick."""
    measure, _, yardstick = column.partition(":")
    if measure == "true" and yardstick:
        return f"True {truth_name(yardstick)}"
    if measure in MEASURES:
        return truth_name(yardstick) if yardstick else MEASURES[measure].title
    for (start, end), form in _AROUND_A_MEASURE.items():
        if (measure := column.removeprefix(start).removesuffix(end)) in MEASURES:
            title = MEASURES[measure].title
            return form.format(title if form.startswith("{") else in_sentence(title))
    if column.startswith("z_") and column[2:] in _TRUTHS:
        return f"Summed Z, {_TRUTHS[column[2:]]}"
    return (_HEADINGS | _TRUTHS).get(column) or column.replace("_", " ").capitalize()


def figure(value: float, digits: int = 3) -> str:
    return f"{value:.1e}" if 0 < abs(value) < 10**-digits else f"{value:.{digits}f}"


def p_value(p: float) -> str:
    return f"{p:.1e}" if p < 0.001 else f"{p:.2g}"


def counted(count: float, noun: str) -> str:
    """Return a count with its noun.

    >>> counted(1, "target"), counted(1200, "model")
    ('1 target', '1,200 models')
    """
    return f"{round(count):,} {noun}{'' if round(count) == 1 else 's'}"


def series(names: Sequence[str], most: int = 4) -> str:
    """Return names as a sentence lists them.

    >>> series("abc"), series("abcdef", 2)
    ('a, b and c', 'a, b and 4 more')
    """
    names = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else [*names]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

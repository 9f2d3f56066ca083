"""Each predictor's output, as data. To add one, add a row to `PREDICTORS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Predictor:
    """How a predictor names a model and its confidence, and what it calls each figure.

    Attributes
    ----------
    model, side_file : regular expression
        Of a model's name less its extension, and of a confidence file's name. For one prediction
        their groups hold the same words. The group `job` names the job, where several may share a
        folder. The group `unfinished` marks an early stage of the prediction.
    keys : mapping
        The predictor's name for each of `ptm`, `iptm`, `pair_iptm`, `own_score`, `plddt` (the
        mean), `plddts` (one a token) and `pae`. Of several names, the first that is there counts.
    ranking_file : regular expression
        Of a JSON file that gives those figures for many models, as {key: {model: value}}.
    plddt_scale : float
        Brings the pLDDT of its confidence files to 0-100. B-factors are taken to be on that scale.
    needs_side_file : bool
        The model's name could be anyone's, so it counts only with a confidence file.
    telltale : str or None
        The confidence file's name could be anyone's, so it counts only with this key.
    """

    name: str
    model: str
    side_file: str | None = None
    keys: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    ranking_file: str | None = None
    plddt_scale: float = 1
    needs_side_file: bool = False
    telltale: str | None = None


ALPHAFOLD_2, ALPHAFOLD_3 = "AlphaFold 2", "AlphaFold 3"
_RELAXED = "(?:un)?relaxed"
_COMMON = {"ptm": "ptm", "iptm": "iptm", "pae": "pae"}
_ALPHAFOLD_2_PAE = ("predicted_aligned_error", "distance")
_ALPHAFOLD_3_KEYS = {**_COMMON, "own_score": "ranking_score", "pair_iptm": "chain_pair_iptm"}
_SERVER_FILE = r"(.+)_(?:summary_confidences|full_data)_(\d+)\.json"
_COLABFOLD_KEYS = {**_COMMON, "plddts": "plddt"}

# The first row that fits a model counts.
PREDICTORS = (
    Predictor(
        "AF2Complex",
        rf"(?:{_RELAXED}_)?(model_\d_.*\d{{6}}_\d{{6}}.*)",
        ranking_file=r"ranking_(?:all|model)_.*\d{6}_\d{6}\.json",
        keys={"plddt": "plddts", "ptm": "ptms", "own_score": "interface score"},
        needs_side_file=True,
    ),
    Predictor(
        ALPHAFOLD_2,
        rf"(?:ranked_\d+_)?{_RELAXED}_(model_\d.*)",
        r"(?:confidence|pae)_(model_\d(?:_[a-z].*)?)\.json",
        ranking_file=r".*ranking_(?:debug|i?ptm)\.json",
        keys={
            **_COMMON,
            "plddts": "confidenceScore",
            "plddt": "plddts",
            "own_score": ("iptm+ptm", "plddts"),
            "pae": _ALPHAFOLD_2_PAE,
        },
    ),
    Predictor(
        "ColabFold",
        rf"(?P<job>.+)_{_RELAXED}_(.*model_\d.*?)(?P<unfinished>\.r\d+)?"
        rf"|(rank_\d+_model_\d.*)_{_RELAXED}",
        r"(.+)_scores_(.*model_\d.*)\.json|(.+)_unrelaxed_(.*model_\d.*)_scores\.json",
        _COLABFOLD_KEYS,
    ),
    Predictor("OpenFold", rf"(?P<job>.+?)_((?:seq_)?model_(?:\d|esm).*|finetuning.*)_{_RELAXED}"),
    Predictor(ALPHAFOLD_2, r"(.*model_\d_(?:multimer_v\d|ptm)_pred_\d+)"),  # As MassiveFold's.
    Predictor(
        "AlphaFold DB",
        r"(AF-.+)-model_(v\d+)",
        r"(AF-.+)-predicted_aligned_error_(v\d+)\.json",
        {"pae": _ALPHAFOLD_2_PAE},
    ),
    Predictor(
        "Chai-1",
        r"(.*)pred\.((?:model_idx|rank)_\d+)",
        r"(.*)(?:scores|pae)\.((?:model_idx|rank)_\d+)\.(?:json|np[yz])",
        {**_COMMON, "own_score": "aggregate_score", "pair_iptm": "per_chain_pair_iptm"},
    ),
    Predictor(
        "Boltz",
        r"(?P<job>.+)_model_(\d+)",
        r"confidence_(.+)_model_(\d+)\.json|(?:plddt|pae)_(.+)_model_(\d+)\.npz",
        {
            **_COMMON,
            "own_score": "confidence_score",
            "plddt": "complex_plddt",
            "plddts": "plddt",
            "pair_iptm": "pair_chains_iptm",
        },
        plddt_scale=100,
        needs_side_file=True,
    ),
    Predictor("AlphaFold Server", r"(?P<job>fold_.+)_model_(\d)", _SERVER_FILE, _ALPHAFOLD_3_KEYS),
    Predictor(
        "AlphaFold Server",
        r"(?P<job>.+)_model_(\d+)",
        _SERVER_FILE,
        _ALPHAFOLD_3_KEYS,
        needs_side_file=True,
    ),
    Predictor(
        "Protenix",
        r"(?P<job>.+?)((?:_seed_\d+)?_sample_\d+)(?:_[a-z]+)?",
        r"(.+)_(?:summary_confidence|full_data)_(sample_\d+)\.json",
        {**_ALPHAFOLD_3_KEYS, "plddt": "plddt", "pae": "token_pair_pae"},
        needs_side_file=True,
    ),
    Predictor(
        "OpenFold 3",
        r"(?P<job>.+)_(seed_\d+_sample_\d+)_model",
        r"(.+_seed_\d+_sample_\d+)_confidences(?:_aggregated)?\.(?:json|npz)",
        {**_ALPHAFOLD_3_KEYS, "own_score": "sample_ranking_score", "plddt": "avg_plddt"},
        needs_side_file=True,
    ),
    Predictor(
        ALPHAFOLD_3,
        r"(.*_)?model",
        r"(.*?_)??(?:summary_)?confidences\.json",
        _ALPHAFOLD_3_KEYS,
        needs_side_file=True,
    ),
    # Renamed files: x_y.cif with x_summary_confidences_y.json, and x_y.pdb with x_scores_y.json.
    Predictor(
        ALPHAFOLD_3,
        r"(.+)",
        r"(.*?)(?:summary_confidences|full_data)(.*)\.json",
        _ALPHAFOLD_3_KEYS,
        needs_side_file=True,
    ),
    Predictor(
        "ColabFold",
        r"(.+)",
        r"(.+)_scores(_.+)?\.json",
        _COLABFOLD_KEYS,
        needs_side_file=True,
        telltale="max_pae",
    ),
)

"""Where the Prediction Center keeps each part of a round, and the names to try with no index."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from foldgauge_schemas.casp_names import DOMAIN
from foldgauge_schemas.casp_names import TARGET as ANY_TARGET
from foldgauge_schemas.errors import UsageError

BASE_URL = "https://predictioncenter.org/download_area"
EXTRAS = ("qa", "results", "all-groups")
TABLES_FOLDER = "tables"
FIRST_WITH_PHASES = 16
FIRST_WITH_OLIGOMERS = 15
TARGET = rf"(?=[THM]\d){ANY_TARGET}o?"  # With a protein in it, and not for refinement.
ARCHIVE = r"\.(?:tar\.gz|tgz)"

_FIRST_TARGETS = {
    7: 283, 8: 387, 9: 515, 10: 644, 11: 759, 12: 859, 13: 949, 14: 1024, 15: 1104, 16: 1201,
    17: 1302,
}  # fmt: skip
_NATIVES = {
    8: "targ_unsplit.tar.gz",
    9: "targ_unsplit.tgz",
    10: "targets_unsplitted.noT0695T0739.tgz",
    11: "targets_unsplitted.release11242014.tgz",
    12: "targets_T0.releaseDec022016.tgz domains_T0.releaseDec022016.tgz",
    13: "targets.T.4public.tar.gz targets.T-D.4public.tar.gz",
    14: "targets.T.public_11.29.2020.tar.gz targets.T-dom.public_11.29.2020.tar.gz",
    15: "targets.TS-domains.public_12.20.2022.tar.gz",
    16: "targets_monomer.tgz targets_monomer_trimmed2domains.tgz",
}
_QA = {
    9: "QA_T0515-T0539 QA_T0540-T0569 QA_T0570-T0599 QA_T0600-T0629 QA_T0630-T0643",
    10: "QA_T0644-T0669 QA_T0670-T0699 QA_T0700-T0729 QA_T0730-T0758",
    11: "QA_T0759-799 QA_T0800-829 QA_T0830-858",
    12: "CASP12_QA_T08x CASP12_QA_T09x",
    13: "QA1.all " + " ".join(f"QA2.T{tens:03}_" for tens in range(95, 103)),
}
_RESULTS = {
    10: "T0_all.tar.gz",
    11: "T0xxx_09.05.tar.gz",
    13: "casp13.res_tables.T.tar.gz",
    14: "casp14.res_tables.T.tar.gz",
    15: "regular.tar.gz",
    16: "CASP16_prot_domains.scores.csv CASP16_prot_oligo.scores.csv",
}
# Refinement, ligand and RNA targets are not assessed here, nor the complexes of early rounds.
_NOT_PROTEINS = r"(?!.*(?i:rna|ligand|refine|[._]T?R[._\d-]))"
_NOT_SINGLE_CHAINS = r"(?!.*(?i:oligo|rna|ligand|refine|[._](?:T?R|H)[._\d-]))"


@dataclass(frozen=True)
class Folder:
    """A folder of a round.

    Attributes
    ----------
    holds : str
        What it has, for messages.
    wanted : str
        A regular expression for the names to take from its index.
    usual : sequence of str
        The names to try if it has no index. {} stands for each target.
    """

    path: str
    holds: str
    wanted: str
    usual: Sequence[str]

    @property
    def holds_models(self) -> bool:
        return self.holds.endswith("models")


def round_number(name: str | int) -> int:
    """Return 12 for CASP12, casp12 or 12."""
    match = re.fullmatch(r"(?:casp)?[ _-]?([0-9]{1,2})", str(name).strip(), re.I)
    if not match or int(match[1]) < min(_FIRST_TARGETS):
        raise UsageError(f"'{name}' is not a round that can be fetched. Give CASP7 or a later one.")
    return int(match[1])


def numbered_targets(number: int) -> list[str]:
    """Return every target name in the round's range of numbers; subunits are not among them."""
    if number + 1 not in _FIRST_TARGETS:
        return []
    return [f"T{n:04}" for n in range(_FIRST_TARGETS[number], _FIRST_TARGETS[number + 1])]


def folders(number: int, extras: Sequence[str]) -> list[Folder]:
    """Return what to mirror. Sequences come first, as they name the targets."""
    sequences = [
        f"casp{number}{kind}.seq.txt" for kind in ((".T1", ".H1") if number >= 16 else ("",))
    ]
    has_oligomers = number >= FIRST_WITH_OLIGOMERS
    assessed = _NOT_PROTEINS if has_oligomers else _NOT_SINGLE_CHAINS
    natives = [f"casp{number}.{name}" for name in _NATIVES.get(number, "").split()]
    native_files = rf"{assessed}.*{ARCHIVE}|{TARGET}({DOMAIN})?\.pdb"
    found = [
        Folder("sequences", "sequences", rf"casp{number}(\.[TH]1)?\.seq\.txt", sequences),
        Folder("targets", "natives", native_files, natives),
    ]
    if number <= 14:
        stages = ("", ".stage1", ".stage2") if number >= 10 else ("",)
        usual = [f"{{}}{stage}.3D.srv.tar.gz" for stage in stages]
        wanted = rf"{TARGET}(\.stage[12])?\.3D\.srv{ARCHIVE}"
        found.append(Folder("server_predictions", "server models", wanted, usual))
    if number > 14 or "all-groups" in extras:
        path = "predictions/regular" if number >= 13 else "predictions"
        found.append(Folder(path, "all groups' models", TARGET + ARCHIVE, ["{}.tar.gz"]))
    if has_oligomers:
        found.append(Folder("targets/oligo", "natives of complexes", native_files, []))
        usual = ["{}.tar.gz", "{}o.tar.gz"]
        found.append(Folder("predictions/oligo", "complexes' models", TARGET + ARCHIVE, usual))
    return found + [folder for extra, folder in score_folders(number).items() if extra in extras]


def score_folders(number: int) -> dict[str, Folder]:
    """Return the folders of other people's predictions and of CASP's own results."""
    suffix = ".tgz" if number == 12 else ".tar.gz"
    qa_names = [name + suffix for name in _QA.get(number, "").split()]
    qa = Folder("predictions", "QA files", rf".*QA.*{ARCHIVE}", qa_names)
    if number >= 13:
        qa = Folder("predictions/QA", "QA files", rf".*{ARCHIVE}", qa_names)
    results = Folder(
        "results/tables" if number >= 13 else "SUMMARY_TABLES",
        "result tables",
        rf"{_NOT_SINGLE_CHAINS}.*{ARCHIVE}|{TARGET}({DOMAIN})?\.(txt|csv)|.*_prot_.*\.(txt|csv)",
        [*_RESULTS.get(number, "").split(), "{}.txt"],
    )
    if number <= 9:
        path = "results_LGA_sda" if number == 9 else "results_sda"
        results = Folder(
            path, results.holds, rf"{TARGET}\.SUMMARY\..*", ["{}.SUMMARY.lga_sda_4.txt"]
        )
    return {"qa": qa, "results": results}


def table_pages(base_url: str, number: int) -> dict[str, str]:
    """Return the URL of each of the round's tables, by file name. They lie beside the area."""
    site = base_url.removesuffix("/download_area")
    return {
        "targets.csv": f"{site}/casp{number}/targetlist.cgi?type=csv",
        "domains.html": f"{site}/casp{number}/domains_summary.cgi",
        "groups.html": f"{site}/casp{number}/docs.cgi?view=groupsbyname",
    }

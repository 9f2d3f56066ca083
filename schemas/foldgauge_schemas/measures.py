"""The one table of true measures: those that foldgauge computes, and those that it can import."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TrueMeasure:
    """A way of comparing a model with its native.

    Attributes
    ----------
    level : {"fold", "interface"}
        A method's `score` is judged against a measure of the fold, and its `interface_score`
        against one of the interface.
    direction : {1, -1}
        1 for a score on 0-1, where higher is better; -1 where lower is better.
    unit : str
        Empty for a score on 0-1.
    spellings : str
        Other names that it has in users' tables, with blanks between them.
    """

    name: str
    title: str
    level: Literal["fold", "interface"]
    direction: Literal[1, -1] = 1
    unit: str = ""
    spellings: str = ""


TRUE_MEASURES = {
    measure.name: measure
    for measure in (
        TrueMeasure("gdt_ts", "GDT-TS", "fold", spellings="gdt oligo_gdtts"),
        TrueMeasure("gdt_ha", "GDT-HA", "fold", spellings="oligo_gdtha"),
        TrueMeasure("tm_score", "TM-score", "fold", spellings="tm tms"),
        TrueMeasure("maxsub", "MaxSub", "fold"),
        TrueMeasure("rmsd", "RMSD", "fold", -1, "Å", "rms rmsca carmsd rmsdca"),
        TrueMeasure("lddt", "lDDT", "fold", spellings="globallddt"),
        TrueMeasure("lddt_checked", "lDDT after checks", "fold"),
        TrueMeasure("ilddt", "interface lDDT", "interface"),
        TrueMeasure("ilddt_checked", "interface lDDT after checks", "interface"),
        TrueMeasure("qs_global", "QS-global", "interface"),
        TrueMeasure("qs_best", "QS-best", "interface"),
        TrueMeasure("ics", "ICS", "interface"),
        TrueMeasure("ips", "IPS", "interface"),
        TrueMeasure("ics_trimmed", "trimmed ICS", "interface"),
        TrueMeasure("ips_trimmed", "trimmed IPS", "interface"),
        TrueMeasure("dockq_ave", "DockQ-ave", "interface"),
        TrueMeasure("dockq_wave", "DockQ-wave", "interface"),
        TrueMeasure("dockq", "DockQ", "interface"),
        TrueMeasure("fnat", "fnat", "interface"),
        TrueMeasure("fnonnat", "fnonnat", "interface", -1),
        TrueMeasure("irmsd", "interface RMSD", "interface", -1, "Å"),
        TrueMeasure("lrmsd", "ligand RMSD", "interface", -1, "Å"),
        # These are only ever imported.
        TrueMeasure("lddt_ca", "CA lDDT", "fold", spellings="calddt"),
        TrueMeasure("gdc_sc", "GDC-SC", "fold"),
        TrueMeasure("gdc_all", "GDC-ALL", "fold"),
        TrueMeasure("cad_aa", "CAD-AA", "fold", spellings="cad"),
        TrueMeasure("sphgr", "SphereGrinder", "fold", spellings="spheregrinder"),
        TrueMeasure("lga_s", "LGA-S", "fold"),
        TrueMeasure("al0_p", "AL0", "fold"),
        TrueMeasure("al4_p", "AL4", "fold"),
        TrueMeasure("rpf", "RPF", "fold"),
        TrueMeasure("qcs", "QCS", "fold"),
        TrueMeasure("conts", "ContS", "fold"),
        TrueMeasure("tmscore_mmalign", "TM-score (MM-align)", "fold"),
        TrueMeasure("tmscore_usalign", "TM-score (US-align)", "fold"),
        TrueMeasure("tmscore_usalign_aligned", "TM-score (US-align, aligned)", "fold"),
        TrueMeasure("rmsd_all", "all-atom RMSD", "fold", -1, "Å", "rmsall"),
        TrueMeasure("rmsd_aligned", "RMSD of the aligned residues", "fold", -1, "Å"),
        TrueMeasure("qs", "QS-score", "interface"),
        TrueMeasure("ics_precision", "ICS precision", "interface"),
        TrueMeasure("ics_recall", "ICS recall", "interface"),
        TrueMeasure("rmsd_interface", "interface RMSD", "interface", -1, "Å", "irmsd irms"),
        TrueMeasure("rmsd_ligand", "ligand RMSD", "interface", -1, "Å", "lrmsd lrms"),
    )
}

MONOMER_MEASURES = ("gdt_ts", "gdt_ha", "tm_score", "maxsub", "rmsd", "lddt", "lddt_checked")
"""What is computed for a model of one chain, and for each chain of a complex."""

COMPLEX_MEASURES = (
    "lddt",
    "ilddt",
    "qs_global",
    "qs_best",
    "ics",
    "ips",
    "ics_trimmed",
    "ips_trimmed",
    "dockq_ave",
    "dockq_wave",
    "tm_score",
    "gdt_ts",
    "rmsd",
    "gdt_ha",
    "lddt_checked",
    "ilddt_checked",
)
"""What is computed for a complex as a whole."""

INTERFACE_MEASURES = (
    "dockq",
    "fnat",
    "irmsd",
    "lrmsd",
    "fnonnat",
    "qs_global",
    "qs_best",
    "ics",
    "ips",
    "ilddt",
)
"""What is computed for each interface of a native."""

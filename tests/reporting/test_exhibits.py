"""Findings, captions and files, on real scores and on tables made to mislead."""

import io
import shlex
import xml.etree.ElementTree as ET
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from scipy import stats

import foldgauge
from foldgauge.evaluation.reader import NotAvailable, open_reader
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.catalog import ANALYSES
from foldgauge.output.report.commands import report_command
from foldgauge.output.report.exhibit import Exhibit
from foldgauge.output.report.paper_tables import paper_table

DEEP, PROQ, PART = (f"imported/{name}" for name in ("DeepRank", "ProQ3", "Partial"))


@pytest.fixture(scope="module")
def scores(data):
    table = pl.read_csv(data / "scores" / "casp12_methods.csv")
    return table.select("target", "model", "gdt_ts", "DeepRank", "ProQ3", "APOLLO").with_columns(
        Partial=pl.when(pl.col("target").rank("dense") <= 20).then("APOLLO"),
        rmsd=20 * (1 - pl.col("gdt_ts")),
    )


def imported(table, folder, **options):
    store = folder / "my store.duckdb"
    table.write_csv(folder / "scores.csv")
    foldgauge.import_scores(folder / "scores.csv", dataset="d", store=store, **options)
    return store


@pytest.fixture(scope="module")
def source(scores, tmp_path_factory):
    with open_reader(imported(scores, tmp_path_factory.mktemp("exhibits"))) as source:
        yield source


def exhibit(source, name, focus=None, yardstick="gdt_ts", **choices):
    return Exhibit(name, Study(source, "d", "all", yardstick, **choices), focus or Focus())


def test_the_finding_gives_the_leader_its_margin_and_the_test(source, scores):
    r = scores.group_by("target").agg(pl.corr(name, "gdt_ts") for name in ("DeepRank", "ProQ3"))
    ours, theirs = r["DeepRank"], r["ProQ3"]
    assert exhibit(source, "leaderboard", methods=(DEEP, PROQ)).finding == (
        f"DeepRank leads on Pearson r with {ours.mean():.3f} over 63 targets, "
        f"{ours.mean() - theirs.mean():.3f} ahead of ProQ3; that is more than luck "
        f"(p = {stats.wilcoxon(ours, theirs).pvalue:.1e})."
    )
    close = exhibit(source, "leaderboard", Focus("loss"), methods=(PROQ, "imported/APOLLO"))
    assert "that could be luck" in close.finding


def test_ties_are_ties_and_the_matrix_takes_its_side_from_the_ranks(tmp_path):
    # Against `bold`, `steady` loses a little on 14 targets, ties on 3 and wins hugely on one.
    losses = [(0.01 + t / 1000, 0, 0.8) for t in range(14)] + [(0, 0, 0.8)] * 3 + [(0, 0.8, 0.8)]
    rows = [
        (f"t{t}", f"m{m}", 0.9 - loss, *(float(m == pick) for pick in range(3)))
        for t, own in enumerate(losses)
        for m, loss in enumerate((*own, 0))
    ]
    columns = ["target", "model", "gdt_ts", "steady", "bold", "poor"]
    table = pl.DataFrame(rows, columns, orient="row")
    with open_reader(imported(table, tmp_path, higher_is_better=columns[3:])) as source:
        pair = exhibit(source, "differences", Focus("loss", "imported/steady", "imported/bold"))
        matrix = exhibit(source, "significance-uncorrected", Focus("loss")).chart.data
        sides = dict(pair.chart.data["side"].value_counts().rows())
        assert sides == {"worse": 14, "tied": 3, "better": 1}
        assert "ahead of bold" in pair.finding
        assert "the ranks favour bold, which is more than luck" in pair.finding
        assert matrix.filter(label="steady", column="bold")["verdict"].item().startswith("worse")


def test_files_name_what_they_show_and_the_targets_really_used(source, scores):
    pair = exhibit(source, "differences", Focus("loss", PART, PROQ), "rmsd")
    assert pair.file_name("pdf") == "differences_d_loss_Partial_ProQ3_rmsd_20-targets.pdf"
    board = exhibit(source, "leaderboard", Focus("loss"), methods=(PART, DEEP), shared=True)
    used = scores.drop_nulls("Partial")["target"].unique().sort().to_list()
    files = {suffix: make() for suffix, make in board.files().items()}
    table = pl.read_csv(files["csv"])
    assert table["measure", "yardstick", "targets_used"].row(0) == (
        "loss",
        "gdt_ts",
        " ".join(used),
    )
    figure = " ".join(ET.parse(io.BytesIO(files["svg"])).getroot().itertext())
    assert all(word in figure for word in (*used, "Leaderboard: Loss", "GDT-TS", "--shared"))
    assert (files["pdf"][:4], files["png"][1:4]) == (b"%PDF", b"PNG")
    assert board.subject != exhibit(source, "leaderboard", Focus("loss"), shared=True).subject


def test_a_captions_command_makes_the_same_files(source, cli, tmp_path):
    shown = exhibit(
        source, "per-target", Focus("loss", PROQ), "rmsd", methods=(PROQ, PART), shared=True
    )
    cli(*shlex.split(shown.command(files=True))[1:])
    for suffix in ("csv", "tex"):
        written = tmp_path / "results" / "paper" / shown.file_name(suffix)
        assert written.read_bytes() == shown.files()[suffix]()


def test_a_new_field_of_the_study_reaches_the_command(source):
    @dataclass(frozen=True)
    class Wider(Study):
        held_out: tuple[str, ...] = ()

    line = report_command("wins", Wider(source, "d", "all", held_out=("a", "b")), Focus())
    assert shlex.split(line)[-4:] == ["--held-out", "a,b", "--store", str(source.path)]


def test_latex_has_plain_headings_and_the_best_value_bold(source):
    body = exhibit(source, "leaderboard").files()["tex"]().decode().partition(r"\toprule")[2]
    assert "Pearson r" in body
    assert not any(word in body for word in ("imported", "pooled", r"\_"))
    assert body.count(r"\textbf{0.855}") == body.count(r"\textbf{0.056}") == 1

    sides = exhibit(source, "yardsticks", Focus("top_true")).paper_table(10).columns
    for name, best in (("GDT-TS", max), ("RMSD", min)):
        (cells,) = (column.cells for column in sides if column.heading == name)
        figures = [float(cell.text) for cell in cells if cell.text != "–"]
        assert [float(cell.text) for cell in cells if cell.is_best] == [best(figures)]


def test_latex_escapes_names_and_counts_have_no_decimals(source):
    figures = {"first": [2.0], "x": [0.5], "x_low": [0.25], "x_high": [0.75]}
    table = paper_table(pl.DataFrame({"name": [r"[a]_\input%"], **figures}), source)
    row = r"{[}a]\_\textbackslash{}input\% & 2 & \shortstack[r]{0.500\\{\tiny [0.250, 0.750]}} \\"
    assert row in table.latex("c")
    assert "-{}-shared" in table.latex("--shared")


def test_against_a_distance_the_best_model_is_the_lowest(source, scores):
    pool = scores.filter(target="T0862").sort("rmsd", pl.col("ProQ3") * -1)
    ranking = exhibit(source, "ranking", Focus(method=PROQ, target="T0862"), "rmsd")
    assert f"best model of T0862, {pool['model'][0]}," in ranking.finding
    assert "high" not in " ".join(ranking.notes)


def test_advice_names_the_choice_of_methods_only_where_that_is_the_cause(source):
    advice = {}
    for name in ANALYSES:
        try:
            exhibit(source, name, methods=(DEEP,))
        except NotAvailable as error:
            advice[name] = str(error)
    for name in ("significance", "differences", "agreement", "ablation", "consensus"):
        assert advice[name].endswith("the choice of methods (DeepRank): choose others, or all.")
    assert f"`foldgauge score --repack --store '{source.path}'`" in advice["repacking"]


def test_runs_says_how_the_leaderboard_changed(scores, tmp_path, caplog):
    few = scores.filter(pl.col("target") < "T0865")
    store = imported(few.drop("DeepRank", "APOLLO", "Partial"), tmp_path)
    imported(few.drop("APOLLO", "Partial"), tmp_path)
    r = few.group_by("target").agg(pl.corr(name, "gdt_ts") for name in ("DeepRank", "ProQ3"))
    assert np.mean(r["DeepRank"].to_numpy()) > np.mean(r["ProQ3"].to_numpy())
    with caplog.at_level("INFO", "foldgauge"):
        foldgauge.runs(1, 2, store=store)
    assert "is now led by DeepRank in place of ProQ3; DeepRank joined it" in caplog.text

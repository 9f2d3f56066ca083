"""Choosing targets, models and domains, and keeping chains apart from complexes."""

import shlex
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import foldgauge
from foldgauge.evaluation.judging import judge
from foldgauge.evaluation.reader import NotAvailable, open_reader
from foldgauge.evaluation.significance import pair_tests
from foldgauge.evaluation.study import Focus, Study
from foldgauge.options import Choice
from foldgauge.output.report.exhibit import Exhibit
from foldgauge_schemas.errors import UsageError

SOME = ["T0860", "T0861", "T0864", "T0865"]


def test_every_way_to_choose_targets_gives_the_report_of_those_alone(data, casp12, tmp_path):
    table = pl.read_csv(data / "scores/casp12_methods.csv")
    alone, others = tmp_path / "alone.duckdb", sorted(set(table["target"]) - set(SOME))
    table.filter(pl.col("target").is_in(SOME)).write_csv(tmp_path / "some.csv")
    foldgauge.import_scores(tmp_path / "some.csv", dataset="casp12", store=alone)
    store = tmp_path / "split.duckdb"
    store.write_bytes(casp12.read_bytes())
    foldgauge.split("some", targets=SOME, store=store)
    for name in "leaderboard", "significance", "predictors", "method-z", "ablation":
        expected = foldgauge.report(name, store=alone)
        for choice in (
            {"targets": "t086[0145]"},
            {"exclude": others},
            {"where": f"target IN {tuple(SOME)} -- a comment"},
            {"split": "some"},
        )[: None if name == "leaderboard" else 1]:
            assert_frame_equal(foldgauge.report(name, **choice, store=store), expected)


def test_a_captions_command_gives_its_table(casp12, cli):
    choice = Choice(targets="T086*", exclude=["T0861"], where="class <> 'tbm' AND gdt_ts > 0.1")
    with open_reader(casp12) as source:
        study = Study(source, "casp12", "all", "gdt_ts", own=True, choice=choice)
        exhibit = Exhibit("leaderboard", study, Focus())
        words, basis = shlex.split(exhibit.command(files=False))[1:], exhibit.basis()
    printed = pl.read_csv(cli(*words, "--format", "csv").stdout.encode())

    assert "without T0861, where class <> 'tbm'" in basis
    assert printed["pearson"].to_list() == pytest.approx(exhibit.table["pearson"].to_list())


@pytest.mark.parametrize(
    "condition",
    [
        "target IN (FROM read_csv('{file}'))",
        "true) AND 0 < (SELECT count(*) FROM glob('{file}')",
        "true); COPY (SELECT 1) TO '{file}'; SELECT (1",
        "true); DROP TABLE predicted_scores; SELECT (1",
        "no_such_column > 1",
        "target =",
    ],
)
def test_a_condition_only_reads_the_store(casp12, tmp_path, condition):
    file, before = tmp_path / "mine.csv", casp12.read_bytes()
    file.write_text("target\nT0860\n")
    with pytest.raises(UsageError, match="cannot be used"):
        foldgauge.report(where=condition.format(file=file), store=casp12)
    assert (file.read_text(), casp12.read_bytes()) == ("target\nT0860\n", before)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"exclude": "T0680"}, UsageError, "no target 'T0680'"),
        ({"split": "test"}, UsageError, "no split 'test'"),
        ({"own": True, "shared": True}, UsageError, "Choose one"),
        ({"target_type": "complexes"}, UsageError, "No dataset has the target type"),
        ({"where": "gdt_ts > 1"}, NotAvailable, "No model here meets"),
        ({"target": "t0865-d1"}, NotAvailable, "has T0865, but no true scores of its domain"),
        ({"by_domain": True}, NotAvailable, "No domain has true scores"),
    ],
)
def test_a_choice_that_cannot_be_met_says_why(casp12, options, error, message):
    with pytest.raises(error, match=message):
        foldgauge.report(**options, store=casp12)


@pytest.fixture(scope="module")
def domains(pools, tmp_path_factory):
    """T0759 with natives of two domains, and T0644 with only its whole native."""
    folder = tmp_path_factory.mktemp("domains") / "round"
    for target in "T0759", "T0644":
        (folder / target / "models").mkdir(parents=True)
        files = sorted((pools / target / "models").iterdir())[:8]
        for file in [*files, *(pools / target).glob("*.*")]:
            (folder / file.relative_to(pools)).write_bytes(file.read_bytes())
    atoms = [line for line in (pools / "T0759/native.pdb").open() if line.startswith("ATOM")]
    for name, is_second in ("D1", False), ("D2", True):
        lines = (line for line in atoms if (int(line[22:26]) >= 46) == is_second)
        (folder / f"T0759/native-{name}.pdb").write_text("".join(lines))
    foldgauge.run(
        folder, methods=["apollo", "davis", "pcons"], workers=1, store=folder.with_name("s")
    )
    return folder.with_name("s")


def test_by_domain_judges_each_domain_on_its_own_native(domains):
    chosen = {"methods": ["davis"], "by_domain": True, "store": domains}
    whole = foldgauge.sql(
        "SELECT unit, corr(score, gdt_ts) FROM model_scores JOIN model_truth USING (target, model) "
        "WHERE method = 'davis' AND unit <> 'T0759' GROUP BY ALL",
        store=domains,
    )
    local = foldgauge.sql(
        "SELECT unit, avg(r) FROM (SELECT unit, model, corr(error, distance) AS r "
        "FROM residue_scores JOIN residue_truth USING (target, model, residue) "
        "WHERE method = 'davis' AND unit <> 'T0759' GROUP BY ALL) GROUP BY ALL",
        store=domains,
    )
    for name, column, expected in (
        ("per-target", "pearson", whole),
        ("residues-per-target", "residue_pearson", local),
    ):
        found = dict(foldgauge.report(name, **chosen).select("target", column).rows())
        assert list(found) == ["T0644", "T0759-D1", "T0759-D2"]
        assert found == pytest.approx(dict(expected.rows()), abs=1e-5)
    tests = foldgauge.report("significance", by_domain=True, store=domains)
    assert tests.select("targets", "proteins").unique().rows() == [(3, 2)]


def test_every_analysis_takes_a_domain_as_its_target(domains):
    needs_more = {"kinds", "stages", "repacking", "selectors", "combination", "cluster-dependence"}
    needs_more |= {"interfaces", "interface-residues", "casp-score", "casp-qscore", "casp-local"}
    needs_more |= {"predictors", "picked-predictors", "sweep", "versions"}
    needs_more |= {"model-interfaces", "model-chains"}
    tables = {
        name: foldgauge.report(name, target="t0759-d2", store=domains)
        for name in foldgauge.report("list")["name"]
        if name not in needs_more
    }
    named = {target for table in tables.values() if "target" in table for target in table["target"]}

    assert named == {"T0759-D2"}
    assert tables["tracks"]["residue"].min() >= 46
    assert tables["leaderboard"]["targets"].to_list() == [1, 1, 1]


def test_methods_with_one_score_count_once_in_holms_correction(casp12, domains):
    with open_reader(casp12) as source:
        pool = Study(source, "casp12", "all", "gdt_ts").scores()
    rows = [
        pool.methods.index(f"imported/{name}") for name in ("APOLLO", "APOLLO", "Pcons", "DOPE")
    ]
    pool = pool.take(rows, np.arange(pool.models.height))
    with open_reader(domains) as source:
        study = Study(source, "round", "all")
        pool = replace(pool, methods=["apollo", "davis", "pcons", "dope"])
        with_twin = pair_tests(judge(pool), "pearson", study)
        without = pair_tests(judge(pool.select(["apollo", "pcons", "dope"])), "pearson", study)

    assert without["p_holm"].min() == pytest.approx(3 * without["p"].min(), rel=1e-9, abs=0)
    assert sorted(set(with_twin["p_holm"])) == sorted({*without["p_holm"], 1})


def test_chains_and_complexes_have_leaderboards_of_their_own(tmp_path):
    rng, store = np.random.default_rng(0), tmp_path / "s.duckdb"
    for kind, targets in ("chains", ["a", "b"]), ("complexes", ["c", "d", "e"]):
        rows = pl.DataFrame({"target": np.repeat(targets, 6), "model": [*"uvwxyz"] * len(targets)})
        names = ["gdt_ts", "tm_score", "both", *["dockq_wave", "docker"] * (kind == "complexes")]
        rows = rows.with_columns(**{name: rng.random(rows.height) for name in names})
        rows.write_csv(tmp_path / f"{kind}.csv")
    foldgauge.import_scores(sorted(tmp_path.glob("*.csv")), dataset="mixed", store=store)
    stored, found = foldgauge.sql("FROM method_summary", store=store), foldgauge.report(store=store)
    columns = ["target_type", "method", "targets", "coverage", "pearson", "interface_pearson"]

    assert_frame_equal(stored[columns], found[columns], check_dtypes=False)
    assert sorted(stored.select("yardstick", "method", "targets", "coverage").rows()) == [
        ("gdt_ts", "imported/both", 2, 1),
        ("tm_score", "imported/both", 3, 1),
        ("tm_score", "imported/docker", 3, 1),
    ]
    assert foldgauge.report(target_type="chains", store=store)["targets"].to_list() == [2]
    written = foldgauge.report("leaderboard", out=tmp_path / "out", store=store)
    assert len({files.split(", ")[1] for files in written["files"]}) == 2

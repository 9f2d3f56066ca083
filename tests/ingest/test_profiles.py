import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldgauge_ingest.targets.profiles import read_profile
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.residues import AMINO_ACIDS, residue_types


@st.composite
def alignments(draw):
    query = draw(st.text(AMINO_ACIDS, min_size=12, max_size=30))
    row = st.text(AMINO_ACIDS + "-X", min_size=len(query), max_size=len(query))
    return [query, *draw(st.lists(row, min_size=1, max_size=6))]


def fasta(rows, width=7):
    wrapped = ("\n".join(row[i : i + width] for i in range(0, len(row), width)) for row in rows)
    return "".join(f">s{number} a title\n{row}\n" for number, row in enumerate(wrapped))


@given(alignments())
def test_every_format_of_one_alignment_gives_one_profile(rows):
    query, others = rows[0], rows[1:]
    expected = read_profile("\n".join(rows), query)
    variants = [
        fasta(rows),
        fasta(rows).lower(),
        "\ufeff" + fasta(rows).replace("\n", " \r\n\r\n"),
        "My alignment\n" + fasta(rows),
        fasta([*others, query]),
        "#30\t1\n" + fasta([query, *(r[:3] + "akw" + r[3:] for r in others)]) + "\0",
        ">ss_conf\n987\n"
        + fasta([query[:3] + ".." + query[3:], *(r[:3] + "ak" + r[3:] for r in others)]),
    ]

    np.testing.assert_allclose(expected.sum(axis=1), 1, atol=1e-5)
    for text in variants:
        np.testing.assert_allclose(read_profile(text, query), expected, atol=1e-6)


@given(alignments())
def test_copies_of_the_whole_alignment_add_nothing(rows):
    once, twice = (read_profile("\n".join(rows * times), rows[0]) for times in (1, 2))
    np.testing.assert_allclose(once, twice, atol=1e-6)


@given(st.text(st.sampled_from("AC> \n-.*#1aé\0"), max_size=60))
def test_any_text_gives_a_profile_or_a_message(text):
    try:
        profile = read_profile(text, "AC")
    except InputError as error:
        assert str(error).endswith(".")
    else:
        np.testing.assert_allclose(profile.sum(axis=1), [1, 1], atol=1e-5)


def test_pssm_and_alignment_of_one_protein_agree(data):
    alignment = (data / "profiles" / "T0865.aln").read_text()
    sequence = alignment.split()[0]

    counted = read_profile(alignment, sequence)
    scored = read_profile((data / "profiles" / "T0865.pssm").read_text(), sequence)

    assert np.corrcoef(counted.ravel(), scored.ravel())[0, 1] > 0.75
    assert scored[0].argmax() == AMINO_ACIDS.index("G")


def test_a_domain_takes_its_rows_of_a_longer_profile_and_the_reverse(data):
    text = gzip.decompress((data / "profiles" / "T0866.a3m.gz").read_bytes()).decode()
    sequence = text.split()[1]
    whole = read_profile(text, sequence)

    tagged = read_profile(text, "HHHHHH" + sequence)

    np.testing.assert_array_equal(read_profile(text, sequence[37:141]), whole[37:141])
    np.testing.assert_array_equal(tagged[6:], whole)
    np.testing.assert_array_equal(tagged[:6].argmax(axis=1), residue_types("HHHHHH"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (">a\nMKVLAAGIVW\n>b\nMKV\n", "not aligned"),
        (">a\nWWWWWWWWWW\n", "another sequence"),
        ("ATOM      1  N   MET A   1", "neither a PSSM nor"),
        ("    1 M    3 -2 -1", "fewer than 20"),
    ],
)
def test_a_bad_profile_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_profile(text, "MKVLAAGIVW")

import socket
import time

import numpy as np
import pytest

from foldgauge import user_cache
from foldgauge.methods.features.sequence import checkpoint, prediction
from foldgauge.methods.features.sequence.prediction import SequencePrediction, predict_sequence
from foldgauge_schemas.errors import FoldgaugeError
from foldgauge_schemas.records import Target

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


def whole(sequence):
    return Target("t", sequence, np.ones(len(sequence), dtype=bool))


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FOLDGAUGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def ubiquitin():
    return prediction.predict_afresh(whole(UBIQUITIN))


def test_more_cores_give_the_same_prediction(ubiquitin):
    assert prediction.predict_afresh(whole(UBIQUITIN), cores=3).to_bytes() == ubiquitin.to_bytes()


def test_a_second_prediction_comes_from_the_cache(monkeypatch):
    first = predict_sequence(whole("MKVLA"))
    monkeypatch.setattr(prediction, "predict_afresh", lambda *_: pytest.fail("predicted again"))

    assert predict_sequence(whole("MKVLA")).to_bytes() == first.to_bytes()


@pytest.mark.parametrize("kept", [0, 3, 500])
def test_a_damaged_cache_is_mended(empty_cache, kept):
    first = predict_sequence(whole("MKVLA")).to_bytes(compressed=False)
    (file,) = empty_cache.iterdir()
    file.write_bytes(first[:kept])

    assert predict_sequence(whole("MKVLA")).to_bytes(compressed=False) == file.read_bytes() == first


def test_a_cache_that_cannot_be_written_is_no_error(empty_cache):
    empty_cache.write_text("a file, not a folder")

    assert len(predict_sequence(whole("MKVLA")).residues) == 5


def test_the_cache_drops_only_its_own_files_that_were_used_longest_ago(empty_cache, monkeypatch):
    monkeypatch.setattr(user_cache, "MOST_BYTES", 25)
    empty_cache.mkdir()
    (empty_cache / "notes.txt").write_text("mine" * 100)
    for key in "abac":
        time.sleep(0.02)
        if not user_cache.recall(key):
            user_cache.keep(key, bytes(10))

    assert [key for key in "abc" if user_cache.recall(key)] == ["a", "c"]
    assert (empty_cache / "notes.txt").exists()


def test_ubiquitin_has_its_helix_hairpin_and_loose_tail(ubiquitin):
    states = ubiquitin.secondary.argmax(axis=1)
    contact = ((ubiquitin.distances[..., :3] / 255.0) ** 2).sum(axis=-1)

    assert (states[23:32] == 0).all()
    assert (states[2:6] == 1).all()
    assert contact[2, 14 - 2 - 1] > 0.5  # Ile 3 with Leu 15
    assert contact[8, 56 - 8 - 1] < 0.05
    assert ubiquitin.disorder[-1] > 5 * ubiquitin.disorder[25]


def test_bytes_keep_everything_in_little_room(ubiquitin):
    data = ubiquitin.to_bytes()

    for name, values in vars(SequencePrediction.from_bytes(data)).items():
        np.testing.assert_array_equal(values, getattr(ubiquitin, name), strict=True)
    assert len(data) < 10 * len(UBIQUITIN) ** 2


def test_a_domain_is_predicted_without_the_rest_of_its_chain(ubiquitin):
    sequence = "G" * 30 + UBIQUITIN

    domain = predict_sequence(Target("t", sequence, np.arange(len(sequence)) >= 30))

    assert domain.residues[0] == 30
    np.testing.assert_array_equal(domain.distances, ubiquitin.distances)


def test_windows_cover_every_residue_and_every_pair_within_half_a_window(ubiquitin, monkeypatch):
    monkeypatch.setattr(prediction, "WINDOW", 40)

    joined = predict_sequence(whole(UBIQUITIN))

    totals = ((joined.distances / 255.0) ** 2).sum(axis=-1)
    row, step = np.indices(totals.shape)
    inside = row + step + 1 < len(UBIQUITIN)
    np.testing.assert_allclose(totals[inside & (step < 20)], 1, atol=0.02)
    assert not totals[~inside].any()
    assert (joined.secondary.argmax(axis=1) == ubiquitin.secondary.argmax(axis=1)).mean() > 0.7


@pytest.mark.parametrize("sequence", ["A", "XX"])
def test_the_shortest_chains_are_predicted(sequence):
    np.testing.assert_allclose(
        predict_sequence(whole(sequence)).secondary.sum(axis=1), 1, atol=0.01
    )


def test_downloaded_weights_need_no_network(ubiquitin, monkeypatch):
    monkeypatch.setattr(socket, "socket", lambda *_, **__: pytest.fail("the network was used"))

    assert checkpoint.checkpoint_path().is_file()


def test_a_failed_download_says_what_to_do(tmp_path, monkeypatch):
    import huggingface_hub.constants

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)

    with pytest.raises(FoldgaugeError, match=r"could not be downloaded.*FOLDGAUGE_ESM"):
        predict_sequence(whole("AAA"))


def test_a_damaged_checkpoint_is_named(tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").write_text("not weights")
    monkeypatch.setenv("FOLDGAUGE_ESM", str(tmp_path))

    with pytest.raises(FoldgaugeError, match=r"model\.safetensors is not the checkpoint"):
        predict_sequence(whole("AAA"))

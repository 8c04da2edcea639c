"""Keras's files: old layouts, damage, and what must never be run or followed."""

import json
import sys
import zipfile

import h5py
import numpy as np
import pytest

import koza
from koza import KozaError
from koza.errors import ScorerUnavailable
from koza.frameworks.keras import hdf5
from koza.sources.reading import read_source
from koza.spec.options import Options
from tests.frameworks.keras.support import (
    FORMS,
    TOLERANCE,
    both_kerases,
    chain,
    ignore_keras_warnings,
    keras,
    predict_of,
    randomised,
    saved,
    tf_keras,
)
from tests.frameworks.support import (
    assert_scores_as,
    count_refused,
    damaged_bytes,
    damaged_documents,
    scores_without_frameworks,
)
from tests.support import assert_same_scores, toy_events

pytestmark = ignore_keras_warnings

X = toy_events(50, 3)[0]
KERNEL = "layers/dense/vars/0"


def small(K, functional=False):
    L = K.layers
    inner = chain(K, L.BatchNormalization(), L.Dense(3, activation="hard_sigmoid"))
    layers = L.Normalization(), L.Dense(3), L.Dropout(0.1), inner, L.Dense(1, activation="sigmoid")
    return randomised(chain(K, *layers, functional=functional))


@pytest.fixture(scope="module")
def model():
    return small(keras)


@pytest.fixture
def pair(model, tmp_path):
    path, options = saved(model, tmp_path, ".json")
    return path, options["weights_file"]


def assert_loads_as(model, path, **options):
    assert_same_scores(koza.load(path, **options).predict(X), predict_of(model)(X), TOLERANCE)


def repack(path, changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)


class TestTheOriginal:
    @both_kerases
    @pytest.mark.parametrize("form", FORMS)
    def test_is_the_keras_that_wrote_the_file(self, K, form, tmp_path):
        model = small(K, functional=True)
        path, options = saved(model, tmp_path, form)
        assert_scores_as(predict_of(model), path, TOLERANCE, **options)

    def test_is_not_needed_to_read_a_file(self, model, tmp_path):
        scores = scores_without_frameworks(saved(model, tmp_path, ".keras")[0], X)
        assert_same_scores(scores, predict_of(model)(X), TOLERANCE)

    def test_says_how_to_install_keras(self, model, tmp_path, monkeypatch):
        source = read_source(saved(model, tmp_path, ".keras")[0], Options())
        monkeypatch.setitem(sys.modules, "keras", None)
        with pytest.raises(ScorerUnavailable, match="pip install"):
            source.original()

    def test_is_never_a_keras_with_another_hard_sigmoid(self, tmp_path, monkeypatch):
        source = read_source(saved(small(tf_keras), tmp_path, ".h5")[0], Options())
        monkeypatch.setitem(sys.modules, "tf_keras", None)
        with pytest.raises(ScorerUnavailable, match="hard_sigmoid"):
            source.original()

    @pytest.mark.parametrize("key", ["kernel_regularizer", "bias_initializer"])
    def test_gets_no_file_that_names_foreign_code(self, model, pair, key):
        path, weights_file = pair
        config = json.loads(path.read_text())
        foreign = {"module": "my_analysis", "class_name": "Penalty", "config": {}}
        config["config"]["layers"][2]["config"][key] = foreign
        path.write_text(json.dumps(config))
        assert_loads_as(model, path, weights_file=weights_file)
        with pytest.raises(ScorerUnavailable, match="does not hand the file to Keras"):
            read_source(path, Options(weights_file=weights_file)).original()


class TestLayouts:
    @pytest.mark.parametrize("prefix", ["layers\\", "_layer_checkpoint_dependencies/"])
    def test_paths_of_keras_2_on_windows_and_before_2_14(self, model, pair, prefix):
        path, weights_file = pair
        with h5py.File(weights_file, "r+") as file:
            for name in list(file["layers"]):
                file.move(f"layers/{name}", prefix + name.replace("dense_1", "dense_2"))
        assert_loads_as(model, path, weights_file=weights_file)

    def test_a_sequential_that_is_a_bare_list(self, tmp_path):
        model = randomised(tf_keras.Sequential([tf_keras.layers.Dense(2, input_dim=3)]))
        path, options = saved(model, tmp_path, ".json")
        config = json.loads(path.read_text())
        path.write_text(json.dumps({**config, "config": config["config"]["layers"][1:]}))
        assert_loads_as(model, path, **options)

    @both_kerases
    def test_an_unpacked_archive_does_not_state_its_version(self, K, tmp_path):
        with zipfile.ZipFile(saved(model := small(K), tmp_path, ".keras")[0]) as archive:
            archive.extractall(tmp_path)
        assert_loads_as(model, tmp_path / "config.json", weights_file=tmp_path / "model.weights.h5")

    def test_weights_of_a_twin_with_other_layer_names(self, tmp_path):
        twin = randomised(small(tf_keras), seed=1)
        path, _ = saved(small(tf_keras), tmp_path, ".json")
        assert_loads_as(twin, path, weights_file=saved(twin, tmp_path, ".h5")[0])

    def test_hdf5_under_the_suffix_of_an_archive(self, model, tmp_path):
        assert_loads_as(model, saved(model, tmp_path, ".h5")[0].rename(tmp_path / "old.KERAS"))

    def test_json_as_an_editor_saves_it(self, model, pair):
        path, weights_file = pair
        text = json.dumps(json.loads(path.read_text()), indent=2)
        path.write_text(text, "utf-8-sig", newline="\r\n")
        assert_loads_as(model, path, weights_file=weights_file)

    def test_freezing_between_the_two_files_swaps_no_weights(self, tmp_path):
        inner = chain(tf_keras, tf_keras.layers.Dense(3), tf_keras.layers.Dense(3))
        path, options = saved(model := chain(tf_keras, inner), tmp_path, ".json")
        inner.layers[0].trainable = False
        model.save_weights(str(options["weights_file"]))
        with pytest.raises(KozaError, match="frozen or renamed"):
            koza.load(path, **options)


class TestBadFiles:
    def test_the_two_halves_ask_for_each_other(self, model, pair, tmp_path):
        for path in pair:
            with pytest.raises(KozaError, match=rf"{path.name}: .*weights_file="):
                koza.load(path)
        for whole in model, saved(model, tmp_path, ".h5")[0]:
            with pytest.raises(KozaError, match="its own"):
                koza.load(whole, weights_file=pair[1])

    @both_kerases
    def test_the_weights_of_another_model(self, K, pair, tmp_path):
        (folder := tmp_path / "other").mkdir()
        _, options = saved(chain(K, K.layers.Dense(2)), folder, ".json")
        with pytest.raises(KozaError, match=r"weights\.h5: holds the weights of 1 layers"):
            koza.load(pair[0], **options)

    @pytest.mark.parametrize(
        ("key", "value", "cause"),
        [
            ("novelty", 0.5, "setting novelty=0.5"),
            ("units", 5, r"kernel must have the shape \(3, 5\), not \(3, 3\)"),
            ("units", 10**12, "setting units=1000000000000"),
            ("use_bias", False, "but 2 arrays are stored"),
        ],
    )
    def test_contradictions_name_the_layer(self, pair, key, value, cause):
        path, weights_file = pair
        config = json.loads(path.read_text())
        config["config"]["layers"][2]["config"][key] = value
        path.write_text(json.dumps(config))
        with pytest.raises(KozaError, match=rf"model\.json: .*layer '\w+': .*{cause}"):
            koza.load(path, weights_file=weights_file)

    @pytest.mark.parametrize(
        "cause", ["external or soft link", "external storage", "holds no data", "floating-point"]
    )
    def test_weights_that_are_not_in_the_file(self, pair, tmp_path, cause):
        path, weights_file = pair
        (other := tmp_path / "other.h5").write_bytes(weights_file.read_bytes())
        with h5py.File(weights_file, "r+") as file:
            del file[KERNEL]
            if cause == "external or soft link":
                file[KERNEL] = h5py.ExternalLink(str(other), KERNEL)
            elif cause == "external storage":
                file.create_dataset(KERNEL, (3, 3), "f4", external=[(str(other), 0, 36)])
            elif cause == "holds no data":
                file.create_dataset(KERNEL, (10**6, 10**6), "f4", chunks=(10, 10))
            else:
                file[KERNEL] = np.ones((3, 3), np.int8)
        with pytest.raises(KozaError, match=cause):
            koza.load(path, weights_file=weights_file)

    @pytest.mark.parametrize(
        ("name", "size", "cause"),
        [
            ("model.weights.h5", 20 << 20, "model.weights.h5 unpacks to more than"),
            ("config.json", 20 << 20, "config.json unpacks to more than"),
            ("model.weights.h5", 100, "not an HDF5 file"),
            ("model.weights.h5", None, "has no model.weights.h5"),
        ],
    )
    def test_archives(self, model, tmp_path, name, size, cause):
        path, _ = saved(model, tmp_path, ".keras")
        repack(path, {name: size and bytes(size)})
        with pytest.raises(KozaError, match=rf"model\.keras: .*{cause}"):
            koza.load(path)

    def test_endless_nesting_and_length(self, pair):
        path, weights_file = pair
        dropout = {"class_name": "Dropout", "config": {}}
        nested = long = {"class_name": "Sequential", "config": [dropout] * 600}
        for _ in range(20):
            nested = {"class_name": "Sequential", "config": [nested]}
        for cause, layer in ("16 levels", nested), ("1,000 layers", long):
            path.write_text(json.dumps({"class_name": "Sequential", "config": [layer, layer]}))
            with pytest.raises(KozaError, match=f"limit of {cause}"):
                koza.load(path, weights_file=weights_file)

    @pytest.mark.parametrize("form", [".keras", ".h5"])
    def test_cut_short_or_damaged(self, model, tmp_path, form):
        path, _ = saved(model, tmp_path, form)
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2])
        with pytest.raises(KozaError, match=r"cut short|truncated"):
            koza.load(path)
        assert count_refused(path, damaged_bytes(content, 8))

    @both_kerases
    def test_a_damaged_architecture_gives_no_other_error(self, K, tmp_path, hdf5_in_process):
        path, options = saved(small(K, functional=True), tmp_path, ".json")
        documents = damaged_documents(json.loads(path.read_text()), 80)
        assert count_refused(path, (json.dumps(each).encode() for each in documents), **options)

    def test_damage_that_hangs_or_crashes_the_hdf5_library(self, model, tmp_path, monkeypatch):
        path, _ = saved(model, tmp_path, ".h5")
        content = path.read_bytes()
        # The type of variable-length texts, made one that does not exist.
        path.write_bytes(content.replace(b"\x19\x01\x01\x00", b"\x19\x0d\x01\x00"))
        with pytest.raises(KozaError, match="HDF5"):
            koza.load(path)
        # The first object of the heap of texts, made one of no size.
        start = content.index(b"GCOL") + 16
        path.write_bytes(content[:start] + bytes(16) + content[start + 16 :])
        monkeypatch.setattr(hdf5, "TIME_LIMIT", 2)
        with pytest.raises(KozaError, match="HDF5"):
            koza.load(path)

    def test_arrays_of_an_absurd_size(self, pair):
        with h5py.File(pair[1], "r+") as file:
            file.create_dataset("padding", (10**6, 10**6), "f4", chunks=(10, 10))[0, 0] = 1
        with pytest.raises(KozaError, match="/padding unpacks to more than the limit of 16 MiB"):
            koza.load(pair[0], weights_file=pair[1])

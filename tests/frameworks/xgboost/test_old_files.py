"""These tests cover the old binary format, and dumps."""

import json
import struct
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
import xgboost

import koza
from koza import KozaError
from koza.validation.probes import make_probes
from tests.frameworks.support import count_refused, damaged_bytes, damaged_documents
from tests.frameworks.xgboost.test_xgboost import (
    RELEASE,
    TOLERANCE,
    X,
    Y,
    document_of,
    predict_of,
    train,
    with_gaps,
)
from tests.support import assert_same_scores

GAPS = with_gaps(np.nan)
CLASSES = Y + (X[:, 0] > 0)
MODELS = {
    "pruned": ({"tree_method": "exact", "gamma": 4, "max_depth": 5}, Y),
    "dart": ({"booster": "dart", "rate_drop": 0.5}, Y),
    "multiclass": ({"objective": "multi:softprob", "num_class": 3}, CLASSES),
    "poisson": ({"objective": "count:poisson"}, CLASSES),
    "regression": ({"objective": "reg:squarederror"}, X[:, 0]),
}

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*dart.*deprecated:UserWarning", "ignore:is_(sparse|categorical_dtype) is deprecated"
)


def trained(case, base_score=0.3):
    parameters, labels = MODELS[case]
    return train({**parameters, "base_score": base_score}, xgboost.DMatrix(GAPS, labels))


def assert_file_scores_as(predict, path, **options):
    model = koza.load(path, **options)
    events = np.concatenate([GAPS, make_probes(model, n_spread=50).events])
    assert_same_scores(model.predict(events), predict(events), TOLERANCE)
    return model


def packed(booster, version, base_score=0.3, **attributes):
    """Write the old binary format, which recent releases of XGBoost no longer can."""

    def text(string):
        return struct.pack("<Q", len(string)) + string.encode()

    learner = document_of(booster)["learner"]
    outer, parameters = learner["gradient_booster"], learner["learner_model_param"]
    model = outer.get("gbtree", outer)["model"]
    weights = outer.get("weight_drop", model.get("weight_drop"))
    counts = int(parameters["num_feature"]), int(parameters["num_class"]), bool(attributes), 0
    parts = [
        b"binf" * (version >= (1, 1)),
        struct.pack("<f6i108x", base_score, *counts, *version),
        text(learner["objective"]["name"]) + text("dart" if weights else "gbtree"),
        struct.pack("<2i152x", len(model["trees"]), 1),
    ]
    for tree in model["trees"]:
        parts.append(struct.pack("<2i140x", 1, len(tree["parents"])))
        keys = "parents", "left_children", "right_children", "split_indices", "split_conditions"
        for parent, left, right, index, value, is_left in zip(
            *map(tree.get, keys), tree["default_left"], strict=True
        ):
            parts.append(struct.pack("<IiiIf", parent, left, right, index | is_left << 31, value))
        parts.append(bytes(16 * len(tree["parents"])))
    parts.append(np.array(model["tree_info"], "<i4").tobytes())
    if weights:
        parts.append(struct.pack("<Q", len(weights)) + np.array(weights, "<f4").tobytes())
    if attributes:
        parts.append(struct.pack("<Q", len(attributes)))
        parts += [text(key) + text(value) for key, value in attributes.items()]
    return b"".join(parts)


class TestBinary:
    @pytest.mark.parametrize("case", MODELS)
    def test_each_generation(self, case, tmp_path):
        booster = trained(case)
        margins = {"poisson": np.log(0.3), "pruned": np.log(3 / 7), "dart": np.log(3 / 7)}
        contents = [packed(booster, (0, 0), margins.get(case, 0.3))]
        contents += [packed(booster, version) + b"\n" for version in [(1, 0), (1, 7)]]
        if RELEASE < (3, 1):
            with warnings.catch_warnings(action="ignore"):
                contents.append(booster.save_raw("deprecated"))
        for content in contents:
            (path := tmp_path / "model.bin").write_bytes(content)
            assert assert_file_scores_as(predict_of(booster), path).missing.sentinel_unknown

    @pytest.mark.parametrize("first_bytes", [b"  \n>", b'{"\x00>', b"[{\x00>"])
    def test_a_base_score_that_looks_like_text(self, first_bytes, tmp_path):
        booster = trained("regression", *struct.unpack("<f", first_bytes))
        (path := tmp_path / "model.bin").write_bytes(first_bytes + packed(booster, (0, 0))[4:])
        assert_file_scores_as(predict_of(booster), path)

    def test_a_best_iteration_needs_the_option(self, tmp_path):
        booster = trained("pruned")
        (path := tmp_path / "bdt.model").write_bytes(packed(booster, (1, 7), best_iteration="1"))
        with pytest.raises(KozaError, match="round 2 of 4"):
            koza.load(path)
        assert_file_scores_as(predict_of(booster, iteration_range=(0, 2)), path, trees="best")

    @pytest.mark.parametrize("version", [(0, 0), (1, 7)])
    def test_damage_is_refused_in_bounded_memory(self, version, tmp_path):
        content = packed(trained("dart"), version, best_iteration="3")
        words = [*range(0, 36, 4), *range(136, 200, 2), *range(330, 360, 2)]  # where counts lie
        huge = [content[:at] + b"\xff\xff\xff\x7f" + content[at + 4 :] for at in words]
        cut_short = [content[:end] for end in range(1, len(content), 297)]
        assert count_refused(tmp_path / "a.bin", cut_short) == len(cut_short)
        tracemalloc.start()
        n_refused = count_refused(tmp_path / "a.bin", huge)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert n_refused and peak < 20e6
        assert count_refused(tmp_path / "a.bin", damaged_bytes(content, 100))


@pytest.mark.parametrize("form", ["text", "json"])
class TestDumps:
    @pytest.fixture
    def dump(self, form, tmp_path):
        def write(booster, **settings):
            booster.dump_model(path := tmp_path / "dump.txt", dump_format=form, **settings)
            return path

        return write

    @pytest.mark.parametrize("with_stats", [False, True])
    def test_the_sum_of_leaves_takes_a_link(self, dump, with_stats):
        booster = trained("pruned", base_score=0.5)
        path, options = dump(booster, with_stats=with_stats), {"variables": list("abcd")}
        with pytest.raises(KozaError, match=r"is a dump.*save_model.*missing=nan"):
            koza.load(path)
        margin = predict_of(booster, output_margin=True)
        model = assert_file_scores_as(margin, path, missing=np.nan, **options)
        assert "sum of leaves" in model.notes[0]
        assert_file_scores_as(predict_of(booster), path, link="sigmoid", **options)

    def test_outputs_count_the_classes(self, dump):
        path = dump(booster := trained("multiclass"))
        with pytest.raises(KozaError, match="name them with outputs="):
            koza.load(path, link="softmax")
        options = {"link": "softmax", "outputs": list("bcl"), "variables": list("wxyz"), "trees": 3}
        assert_file_scores_as(predict_of(booster, iteration_range=(0, 3)), path, **options)

    def test_variables_give_the_order_of_real_names(self, dump):
        table = pd.DataFrame(GAPS, columns=["jet pt", "pt/GeV", "m:1", "a,b=c"])
        booster = train({"base_score": 0.5}, xgboost.DMatrix(table, Y))
        predict, path = predict_of(booster, validate_features=False), dump(booster)
        assert_file_scores_as(predict, path, link="sigmoid", variables=list(table))
        assert_same_scores(koza.load(path, link="sigmoid").predict(table), predict(GAPS), TOLERANCE)
        with pytest.raises(KozaError, match="must use its own names"):
            koza.load(path, link="sigmoid", variables=list("abcd"))

    def test_a_boolean_input_has_lost_its_cut(self, dump):
        booster = train(data=xgboost.DMatrix(pd.DataFrame({"is_tight": Y == 1}), Y))
        with pytest.raises(KozaError, match="cut on the boolean input 'is_tight'"):
            koza.load(dump(booster), missing=np.nan)

    def test_damage_gives_no_other_error(self, dump, form):
        path = dump(train(n_rounds=2))
        contents = damaged_bytes(path.read_bytes(), 200, alphabet=b"0123456789-e.,:[]<\n=\xff")
        if form == "json":
            documents = damaged_documents(json.loads(path.read_text()), 200)
            contents = [json.dumps(each).encode() for each in documents]
        assert count_refused(path, contents, missing=np.nan)


def test_the_base_score_line_of_fastforest(tmp_path):
    (booster := trained("regression")).dump_model(path := tmp_path / "dump.txt")
    path.write_text(path.read_text() + "base_score=[0.3]\n", "utf-8-sig", newline="\r\n")
    assert_file_scores_as(predict_of(booster), path, missing=np.nan, variables=list("abcd"))
    with pytest.raises(KozaError, match="they disagree"):
        koza.load(path, link="sigmoid")

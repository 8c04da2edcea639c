import gzip
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import koza
from koza import KozaError
from koza.formats.agile import yaml_nodes as agile_yaml
from koza.model import Variable
from tests.formats.dense_files import AGILE

LAYER = AGILE[AGILE.index("    class:") : AGILE.index("  input_order")]
AUTOENCODER = AGILE.replace("class: layer", "class: autoencoder")
SCORES = {"u": 3.0, "v": 8.5}


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "model.yaml").write_bytes(text.encode(encoding))
        return koza.load(tmp_path / "model.yaml")

    return load


def scores(network):
    return pytest.approx(network.predict_map({"eta": 1, "pt": 60}))


def test_a_file_typed_by_hand(load):
    assert scores(load(AGILE)) == SCORES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(load, encoding):
    assert scores(load(f"# tagger\n---\n\n{AGILE}".replace("\n", "\r\n"), encoding)) == SCORES


def test_a_compressed_file(tmp_path):
    (tmp_path / "model.YML.gz").write_bytes(gzip.compress(AGILE.encode()))
    assert scores(koza.load(tmp_path / "model.YML.gz")) == SCORES


def test_a_decoder_is_not_applied(load):
    decoder = "    decoder:\n" + textwrap.indent(LAYER, "  ")
    assert scores(load(AUTOENCODER.replace("  input_order", f"{decoder}  input_order"))) == SCORES


def test_layer_access_gives_the_order(load):
    doubling = LAYER.replace("0.5,1,2,3", "2,0,0,2").replace("-0.5,-3.5", "0,0")
    text = AGILE.replace("[layer_0]", f"[layer_0, a]\n  a:\n{doubling}")
    assert scores(load(text)) == {"u": 6.0, "v": 17.0}


@pytest.mark.parametrize("name", ["no", "on", "null", "1", "1e5", "~", "2001-01-01"])
def test_names_stay_text(load, name):
    assert load(AGILE.replace('"pt"', name).replace("pt", name)).variables == [name, "eta"]


def test_branches_give_the_types(load):
    network = load(AGILE + "branches: {other: double, eta: int}")
    assert network.inputs == (Variable("pt", "F"), Variable("eta", "I"))


def test_inspect_says_what_is_left_to_the_caller(tmp_path, koza_command):
    text = AGILE.replace("eta", "categ_eta").replace("mean: {", "mean: {u: 5, ")
    text += "binning: {abs(eta): [0, 1.2, 2.5], pt: [0, 9]}\nconstraints: {mass: [0, 8000]}"
    (tmp_path / "model.yaml").write_text(text)
    shown = koza_command("inspect", tmp_path / "model.yaml").out
    assert re.search(r"must bin abs\(eta\): the input categ_eta .*\[0, 1.2, 2.5\]", shown)
    assert "categ_pt" not in shown
    assert "mass in [0, 8000]" in shown
    assert "'u' stay standardised" in shown


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("linear", "tanh", "layer_0.activation is 'tanh', but AGILEPack knows only"),
        ("class: layer", "class: rbm", "layer_0.class is 'rbm'"),
        ("class: layer", "class: autoencoder", "layer_0 has no 'decoder'"),
        ('"#EM|2|1,-0.5,-3.5"', "#EM|2|1,-0.5,-3.5", "bias must be a matrix in quotes"),
        ("batchsize: 1", "batchsize: 1.0", "batchsize must be a whole number"),
        ("    momentum: 0.5\n", "", "layer_0 has no 'momentum'"),
        *(
            (",2,3", f",{entry},3", "weights[2] must be a finite number")
            for entry in ("nan", "inf", "1.5x", "1e999", "1_0", "")
        ),
        (",2,3", ",2", "weights has 3 entries, but 2 by 2 needs 4"),
        (",2,3", ",2,3,4", "weights has 5 entries"),
        ("#EM|2|1", "#EM|1|2", "bias is 1 by 2, but the layer's sizes need 2 by 1"),
        ("#EM|2|2", "#EM|999999999|999999999", "weights is 999999999 by 999999999"),
        ("outputs: 2", "outputs: 3", "weights is 2 by 2, but the layer's sizes need 3 by 2"),
        ("inputs: 2", "inputs: 3", "layer_0 has 3 inputs, but gets 2 values"),
        ('["u", "v"]', '["u"]', "has 2 outputs, but 1 outputs are named"),
        ('["u", "v"]', "[]", "target_order is empty"),
        ('["u", "v"]', '["u", "u"]', "target_order has the duplicate name 'u'"),
        ("[layer_0]", "[layer_0, layer_0]", "duplicate name 'layer_0'"),
        ("[layer_0]", "[layer_1]", "network has no 'layer_1'"),
        ("pt: 10", "pt: 0", "scaling.sd.pt is 0"),
        ("pt: 30", "pt: .nan", "scaling.mean.pt must be a finite number"),
        ("pt: 30, ", "", "scaling.mean has no 'pt'"),
        ("pt: 30", "pt: 30, pt: 31", "line 17: duplicate key 'pt'"),
        ("network:", "branches: {pt: long}\nnetwork:", "branches.pt is 'long'"),
        ("network:", "a: &a [1]\nb: [*a, *a]\nnetwork:", "line 2: koza does not expand YAML"),
        ("network:", "? [a]\n: 1\nnetwork:", "a key must be text"),
        ("network:", "net:", "the file has no 'network'"),
        ("0.5}", "0.5", "is not valid YAML, or is cut short"),
        ("[layer_0]", "[" * 40 + "]" * 40, "nested deeper than koza's limit of 32"),
        (AGILE, "- layer_access: []", "the file must be a mapping"),
        (AGILE, "# layer_access: []", "nothing but comments"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_input_is_refused_with_its_place(load, old, new, message):
    assert old in AGILE
    with pytest.raises(KozaError, match=rf"model\.yaml: read as AGILEPack: .*{re.escape(message)}"):
        load(AGILE.replace(old, new))


@pytest.mark.parametrize("text", ["<xml/>", "# nothing", "network:\n  layers: [64, 32]", "a: ["])
def test_other_yaml_is_not_claimed(load, text):
    with pytest.raises(KozaError, match="holds no model that koza recognises"):
        load(text)


def test_a_network_far_into_the_file_is_found(load):
    assert scores(load("# a comment\n" * 100_000 + AGILE)) == SCORES


def test_doubles_are_not_rounded(load):
    network = load(AGILE.replace("pt: 30", "pt: 1e9"))
    assert network.predict_map({"pt": 1e9 + 30, "eta": 1}) == pytest.approx(SCORES)


def test_the_number_of_nodes_is_limited(load, monkeypatch):
    monkeypatch.setattr(agile_yaml, "MAX_NODES", 100)
    with pytest.raises(KozaError, match="limit of 100 YAML nodes"):
        load(f"{AGILE}junk: [{'0,' * 100}]")


@settings(max_examples=300)
@given(
    st.integers(0, len(AGILE)), st.integers(0, 12), st.text('[]{}:,"#|&*!-e.09 \n\0é', max_size=4)
)
def test_a_damaged_file_loads_or_is_refused(tmp_path_factory, start, length, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_text(AGILE[:start] + junk + AGILE[start + length :], "utf-8")
    try:
        assert koza.load(path).predict([60, 1]).shape == (1, 2)
    except KozaError as error:
        assert str(error).startswith(str(path))

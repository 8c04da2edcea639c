"""These tests read files as other programs and people leave them, and broken ones."""

import gzip
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import koza
from koza.errors import ScorerUnavailable
from koza.formats.tmva import FORMAT
from koza.formats.tmva.reader import elements, parsing
from koza.model import Activation, ScoreKind
from koza.validation.probes import make_probes
from tests.support import assert_same_scores, random_forest, random_network, toy_events

MODELS = {
    "grad": random_forest(n_trees=3, depth=3, split_chance=1),
    "mean": random_forest(n_trees=3, score=ScoreKind.RESPONSE, link=Activation.LINEAR),
    "regression": random_forest(n_trees=3, score=ScoreKind.REGRESSION, link=Activation.LINEAR),
    "classes": random_forest(n_trees=3, depth=2, n_outputs=3),
    "mlp": random_network(widths=(4, 3, 1)),
    "dl": random_network(widths=(4, 3, 2), hidden=Activation.SOFTSIGN),
}
EVENTS = toy_events(50)[0]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    path = tmp_path_factory.mktemp("tmva") / "model.xml"
    return {
        kind: koza.convert(model, path, check=False).path.read_text()
        for kind, model in MODELS.items()
    }


@pytest.fixture
def edited(texts, tmp_path):
    """One of koza's own files, with patterns replaced."""

    def edit(kind, *replacements):
        text = texts[kind]
        for pattern, replacement in replacements:
            text, count = re.subn(pattern, replacement, text, flags=re.DOTALL)
            assert count, pattern
        (path := tmp_path / "edited.xml").write_text(text, errors="surrogateescape")
        return path

    return edit


def reversed_attributes(tag):
    return " ".join(["<Node", *reversed(re.findall(r'\w+="[^"]*"', tag[0]))])


def in_blocks(content, size):
    return (content[start : start + size] for start in range(0, len(content), size))


def normalization(body, attributes=""):
    transform = f'<Transform Name="Normalize" {attributes}>{body}</Transform>'
    return "<Transformations.*(?=<Weights[ >]N|<Weights>)", (
        f'<Transformations NTransformations="1">{transform}</Transformations>'
    )


OLD_RANGES = "".join(f'<Variable VarIndex="{i}" Min="{-1 - i}" Max="{i * 0.7}"/>' for i in range(4))
OLD_NORMALIZATION = f'<Class ClassIndex="0"><Variables>{OLD_RANGES}</Variables></Class>'
SAME_MODEL = {
    "byte-order mark": [("^", "\ufeff")],
    "blanks before the declaration": [("^", "\n  ")],
    "CRLF": [("\n", "\r\n")],
    "one line": [(r">\s+<", "><")],
    "an attribute a line": [(r'" (?=\w+=)', '"\n\t')],
    "single quotes": [("'", ""), ('"', "'")],
    "other attribute order": [('<Node [^>]*"', reversed_attributes)],
    "leaves with closing tags": [("(<Node [^>]*)/>", r"\1></Node>")],
    "blanks around the equals sign": [(r'(\w)="', r'\1 = "')],
    "character references": [('Cut="0', 'Cut="&#48;')],
    "long numbers": [('Cut="0', 'Cut="' + "0" * 200)],
    "processing instructions": [("<Node ", "<?note?><Node ")],
    "options after the trees": [("(<Options>.*</Options>)(.*</Weights>)", r"\2\1")],
    "padded numbers": [('(Cut|res|IVar)="', r'\1="    ')],
    "comments": [("<Node ", '<!-- <Node nType="0"> </BinaryTree> --><Node ')],
    "letter case": [
        (">Grad<", ">GRAD<"),
        (">False<", ">false<"),
        ("Classification", "classification"),
    ],
    "Latin-1 in the information": [("tests", "caf\udce9")],
    "no variables or classes": [("<Variables.*</Classes>", "")],
    "right child first": [
        ('pos="l"', 'pos="x"'),
        ('pos="r"', 'pos="l"'),
        ('pos="x"', 'pos="r"'),
        ('cType="1"', 'cType="0"'),
    ],
}
OTHER_MODELS = {
    "trees of release 4.0": (
        "mean",
        ('AnalysisType="0"', 'TreeType="0"'),
        ('purity="-?([^"]*)"', r'nS="\1" nB="0.3"'),
        normalization(OLD_NORMALIZATION, 'NVariables="4" NTargets="0"'),
    ),
    "an MLP of release 4.0": (
        "mlp",
        normalization(OLD_NORMALIZATION, 'NVariables="4" NTargets="0"'),
        (r"<Weights>\s*<Layout", "<Weights"),
        ("</Layout>", ""),
        ('<Option name="EstimatorType".*?</Option>', ""),
    ),
    "Normalize without an offset": ("mlp", ('"UseOffset"', '"NoOffset"')),
    "no options": ("mean", ("<Options>.*</Options>", ""), ('nType="-1"', 'nType="-99"')),
    "RealAdaBoost with votes": ("mean", (">AdaBoost<", ">RealAdaBoost<"), (">False<", ">True<")),
    "regression without options": ("regression", ("<Options>.*</Options>", "")),
    "Grad of purities": (
        "grad",
        ('AnalysisType="1"', 'AnalysisType="0"'),
        ('res="([^"]*)" rms="0" purity="0"', r'res="1" purity="\1"'),
    ),
    "a converter's regression": ("regression", ('<Info name="koza_version"[^>]*>', "")),
    "fast tanh": ("dl", ('ActivationFunction="5"', 'ActivationFunction="7"')),
}
BROKEN = [
    ("grad", ("</BinaryTree>.*", "</BinaryTree><Bin"), r"truncated.*line \d\d"),
    ("grad", ("^.*", "<html></html>"), "not a TMVA weight file"),
    ("grad", ("^.*", "#GEN -*-*- general info\nMethod : BDT::BDT"), "old text format"),
    ("grad", ("BDT::BDT", "FastBDT::m"), "method FastBDT"),
    ("grad", ("^.*", "<method>FastBDT</method><weightfile/>"), "holds a FastBDT"),
    ("grad", ("<Weights.*</Weights>", ""), "one <Weights>"),
    ("grad", ("<BinaryTree.*</BinaryTree>", "<BinaryTree/>"), "no trees"),
    ("grad", ('NTrees="3"', 'NTrees="4"'), "NTrees=4, but holds 3"),
    ("grad", ('NVar="4"', 'NVar="5"'), "NVar=5, but holds 4"),
    ("grad", ('VarIndex="3"', 'VarIndex="2"'), "lack VarIndex=3"),
    ("grad", (">Grad<", ">Gradient<"), "BoostType 'gradient'"),
    ("grad", ('IVar="1"', 'IVar="4"'), r"line \d+ has IVar=4, but NVar is 4"),
    ("grad", ('IVar="1"', 'IVar="-1"'), r"line \d+ has a variable index"),
    ("grad", ('IVar="1"', 'IVar="99999999999999999999"'), r"line \d+ .*IVar"),
    ("grad", (r'Cut="0\.', 'Cut="0,'), r"line \d+ has Cut='0,"),
    ("grad", (r'Cut="0\.', 'Cut="1_0.'), r"line \d+ has Cut='1_0"),
    ("grad", ('Cut="[^"]*"', 'Cut="nan"'), "not a number"),
    ("grad", (' Cut="', ' Cut="1" Cut="'), r"Cut redefined, line \d+"),
    ("grad", (' Cut="', ' xCut="'), "no Cut"),
    ("grad", (' Cut="', " Cut="), r"not XML.*line \d+"),
    ("grad", ('res="[^"]*"', 'res="1e39"'), "not finite"),
    ("grad", ('boostWeight="1"', 'boostWeight="inf"'), "not finite"),
    ("grad", ('nType="1"', 'nType="0"'), "one left and one right"),
    ("grad", ('pos="r"', 'pos="l"'), "one left and one right"),
    ("grad", (r"</Node>\s*</BinaryTree>", "</BinaryTree>"), "tag mismatch"),
    ("grad", ("</Node>", "</Node><Leaf/>"), "no place among trees"),
    ("grad", (r"(<BinaryTree[^>]*>)(.*?)</BinaryTree>", r"\1\2\2</BinaryTree>"), "one root"),
    ("grad", (' res="', ' xres="'), r"line \d+ is a leaf whose res is missing"),
    ("mean", ('boostWeight="1"', 'boostWeight="0"'), "add up to 0"),
    ("classes", ("<Classes.*</Classes>", ""), "one <Classes>"),
    ("mlp", ('NSynapses="1">[^<]*', 'NSynapses="1">nan'), r"<Neuron> in line \d+.*not finite"),
    ("mlp", ('NSynapses="1">', 'NSynapses="1">1 '), "holds 2 numbers, where 1"),
    ("mlp", ('NLayers="3"', 'NLayers="4"'), "NLayers=4"),
    ("mlp", ("(<Options>.*</Options>)(.*</Weights>)", r"\2\1"), "Options after"),
    ("mlp", ('Min="[^"]*" Max="[^"]*"', 'Min="1" Max="1"'), "empty"),
    (
        "mlp",
        ('(<Output Type="Variable" )Label="x0" Expression="x0"', r'\1Label="x1" Expression="x1"'),
        "rearranges",
    ),
    ("dl", ('Rows="3"', 'Rows="999999999"'), "numbers"),
    ("dl", ('ActivationFunction="5"', 'ActivationFunction="9"'), "ActivationFunction '9'"),
]


@pytest.mark.parametrize("form", SAME_MODEL)
def test_another_spelling_gives_the_same_model(form, edited):
    expected = koza.load(edited("grad")).predict(EVENTS)
    np.testing.assert_array_equal(
        koza.load(edited("grad", *SAME_MODEL[form])).predict(EVENTS), expected
    )


@pytest.mark.parametrize("form", OTHER_MODELS)
def test_an_old_or_sloppy_file_scores_as_in_the_reader(form, edited):
    model = koza.load(path := edited(*OTHER_MODELS[form]))
    events = np.concatenate([make_probes(model).events, np.zeros((1, 4), np.float32)])
    events = events[~np.isnan(events).any(axis=1)] if "tanh" in form else events
    assert_same_scores(model.predict(events), FORMAT.native(path).score(events), model.tolerance)


FOREIGN = '<Info name="koza_version"[^>]*>', ""


@pytest.mark.parametrize("kind", ["grad", "classes", "regression"])
def test_nan_has_no_score_in_a_forest_that_koza_wrote(kind, edited):
    scores = koza.load(edited(kind)).predict([[np.nan, 0, 0, 0], [-np.inf, 0, 0, 0]])
    assert np.isnan(scores[0]).all() and np.isfinite(scores[1]).all()


def test_in_other_files_nan_is_low_but_for_a_classifier(edited):
    events = np.array([[np.nan, 0, np.nan, 0], [-np.inf, 0, -np.inf, 0]])
    assert np.isnan(koza.load(edited("grad", FOREIGN)).predict(events[:1])).all()
    scores = koza.load(edited("classes", FOREIGN)).predict(events)
    assert scores[0].tolist() == scores[1].tolist()


@pytest.mark.parametrize(
    ("changes", "is_trained_in_root"),
    [
        ([], False),
        ([FOREIGN], False),  # a converter with the GeneralInfo of a real file
        ([("<Classes", '<Spectators NSpec="0"/><Classes'), FOREIGN], True),
        ([(r"4\.2\.0 \[262656\]", ""), FOREIGN], False),  # mlglue
        ([('<Info name="TMVA Release"[^>]*>', ""), FOREIGN], False),  # skTMVA, xgboost2tmva
    ],
)
def test_only_what_tmva_trained_gets_roots_rules(changes, is_trained_in_root, edited):
    assert koza.load(edited("grad", *changes)).origin.trained_in_root == is_trained_in_root


@pytest.mark.parametrize("name", ["bdt.xml.gz", "weights.txt~", "bdt", "bdt.json", "bdt.bin.gz"])
def test_a_file_is_known_by_its_content(name, texts, edited, tmp_path):
    content = texts["grad"].replace("<MethodSetup", "<!-- a > b --><MethodSetup").encode()
    (path := tmp_path / name).write_bytes(gzip.compress(content) if ".gz" in name else content)
    expected = koza.load(edited("grad")).predict(EVENTS)
    np.testing.assert_array_equal(koza.load(path).predict(EVENTS), expected)


def test_a_forest_of_tmva_3_sends_ties_low_as_cms_does(tmp_path):
    def tree(weight, cut_type):
        return f"""<BinaryTree Type="DecisionTree" boostWeight="{weight}">
          <Node Cut="0.1" IVar="0" cType="{cut_type}" nType="0" pos="s" s="4" b="4">
            <Node nType="-1" pos="l" s="1" b="3"/><Node nType="1" pos="r" s="3" b="1"/>
          </Node></BinaryTree>"""

    (path := tmp_path / "old.xml").write_text(f"""<MethodSetup Method="BDT::BDT">
        <GeneralInfo><Info name="TMVA Release" value="3.8.13 [198669]"/></GeneralInfo>
        <Weights AnalysisType="1" NTrees="2">{tree(3, 1)}{tree(1, 0)}</Weights></MethodSetup>""")
    events = np.float32([[0.1], [np.nextafter(np.float32(0.1), 1)]])
    assert koza.load(path).predict(events).tolist() == [[-0.5], [0.5]]
    with pytest.raises(ScorerUnavailable, match="TMVA 3"):
        FORMAT.native(path)


def test_memory_does_not_grow_with_the_xml(edited):
    """The same trees are read in 60 MB of text, which as one XML document would take more."""
    path = edited("grad", ("<Node ", f'<Node note="{"x" * 1000}" '))
    head, trees, tail = re.split("(<BinaryTree.*</BinaryTree>)", path.read_text(), flags=re.DOTALL)
    path.write_text(head.replace('NTrees="3"', 'NTrees="3600"') + trees * 1200 + tail)
    program = """if True:
        import re, sys, pathlib, koza.formats.tmva
        peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        before = peak()
        koza.formats.tmva.FORMAT.read(pathlib.Path(sys.argv[1]))
        print(1024 * (peak() - before))"""
    growth = int(subprocess.check_output([sys.executable, "-c", program, path]))
    assert growth < path.stat().st_size / 2


@pytest.mark.parametrize("size", [30, 300])
def test_the_size_of_the_blocks_does_not_matter(size, edited, monkeypatch):
    expected = koza.load(edited("grad")).predict(EVENTS)
    monkeypatch.setattr(parsing, "read_blocks", lambda path: in_blocks(path.read_bytes(), size))
    commented = koza.load(edited("grad", *SAME_MODEL["comments"]))
    np.testing.assert_array_equal(commented.predict(EVENTS), expected)
    test_an_error_names_the_right_line(edited)


@pytest.mark.parametrize(("kind", "replacement", "cause"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_broken_file_is_refused_with_its_name_and_the_cause(kind, replacement, cause, edited):
    with pytest.raises(koza.KozaError, match=rf"edited\.xml: .*{cause}"):
        koza.load(edited(kind, replacement))


def test_an_error_names_the_right_line(edited):
    path = edited("grad", ('itree="2" boostWeight="1"', 'itree="2" boostWeight="one"'))
    line = path.read_text().partition('"one"')[0].count("\n") + 1
    with pytest.raises(koza.KozaError, match=f"line {line} has boostWeight='one'"):
        koza.load(path)
    path = edited("grad", ("</Weights>", "</Weight>"))
    with pytest.raises(koza.KozaError, match=f"line {len(path.read_text().splitlines()) - 1},"):
        koza.load(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
def test_entities_are_never_expanded(encoding, texts, tmp_path):
    doctype = '<!DOCTYPE MethodSetup [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><MethodSetup'
    text = texts["mlp"].replace("<MethodSetup", doctype).replace("x0", "&b;")
    (path := tmp_path / "entities.xml").write_text(text, encoding)
    with pytest.raises(koza.KozaError, match=r"DOCTYPE|UTF-16"):
        koza.load(path)


def test_the_limits_of_depth_and_size_hold(edited, monkeypatch):
    split = '<Node pos="l" IVar="0" Cut="0" cType="1" nType="0"><Node pos="r" res="0" nType="1"/>'
    tree = split * 1001 + '<Node pos="l" res="0" nType="1"/>' + "</Node>" * 1001
    with pytest.raises(koza.KozaError, match="limit of 1000 levels"):
        koza.load(edited("grad", (r"<Node.*?(?=</BinaryTree>)", tree)))
    for module, limit in (
        *((parsing, name) for name in ("MAX_TAGS", "MAX_BYTES", "MAX_NODES_READ")),
        (elements, "MAX_TEXT"),
    ):
        with monkeypatch.context() as patch, pytest.raises(koza.KozaError, match="limit of"):
            patch.setattr(module, limit, 10)
            koza.load(edited("grad" if "NODES" in limit else "mlp"))


@settings(max_examples=200)
@given(data=st.data(), kind=st.sampled_from(list(MODELS)))
def test_a_damaged_file_is_read_or_refused(texts, tmp_path, data, kind):
    pieces = re.findall(r"[\w.+-]+|\s+|.", texts[kind], flags=re.DOTALL)
    odd = st.sampled_from(["", "0", "-1", "7", "3e38", "1e999", "nan", "<", ">", '"', "\0", "é"])
    for _ in range(data.draw(st.integers(1, 3))):
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(
            odd | st.sampled_from(pieces)
        )
    (path := tmp_path / "damaged.xml").write_text("".join(pieces))
    try:
        model = koza.load(path)
    except koza.KozaError as error:
        assert "damaged.xml: " in str(error)
    else:
        assert model.predict(np.zeros(model.n_inputs)).shape == (1, model.n_outputs)

"""ROOT streams these forests from structs with the members of CMSSW's classes."""

import struct

import numpy as np
import pytest

import koza
from koza.formats.gbrforest.layouts import parse_forest
from koza.formats.gbrforest.spec import MEMBER_TYPES
from tests.formats.root_files import (
    assert_damage_is_refused,
    braces,
    edge_events,
    leaves_of,
    nested_trees,
    run_in_root,
)
from tests.support import assert_same_scores

TREES, EVENTS = nested_trees(), edge_events()
SUMS = 1.5 + leaves_of(TREES, EVENTS, lambda x, cut, _: not x > cut).sum(axis=1)
CLASSES = """
struct GBRTree{0} {{
  std::vector<unsigned {1}> fCutIndices;
  std::vector<float> fCutVals;
  std::vector<int> fLeftIndices, fRightIndices;
  std::vector<{2}> fResponses;
}};
struct GBRForest{0} {{ double fInitialResponse; std::vector<GBRTree{0}> fTrees; }};
"""


def arrays_of(tree):
    splits, leaves = [], []

    def add(node):
        if not isinstance(node, tuple):
            leaves.append(node)
            return 1 - len(leaves)
        splits.append(row := [*node[:2]])
        index = len(splits) - 1
        row += [add(node[3]), add(node[4])]
        return index

    add(tree)
    return [*zip(*(splits or [(0, 0.0, 0, 0)]), strict=True), leaves]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gbrforest")
    trees = ", ".join("{" + ", ".join(map(braces, arrays_of(tree))) + "}" for tree in TREES)
    body = f"""
        GBRForest forest{{1.5, {{{trees}}}}}, empty{{}};
        GBRForestD wide{{1.5, {{{trees}}}}};
        std::vector<std::string> names{{"pt", "abs(eta)", "rho", std::string(300, 'x')}};
        TFile one("one.root?reproducible=one.root", "RECREATE", "", 0), all("all.root", "RECREATE");
        one.WriteObjectAny(&forest, "GBRForest", "CovU1");
        one.WriteObject(&names, "varlist");
        all.WriteObject(&names, "variableNames");
        all.WriteObjectAny(&forest, "GBRForest", "usual");
        all.WriteObjectAny(&empty, "GBRForest", "empty");
        all.WriteObjectAny(&wide, "GBRForestD", "double");
        TVirtualStreamerInfo::SetStreamMemberWise(false);
        all.WriteObjectAny(&forest, "GBRForest", "by_tree");
    """
    classes = CLASSES.format("", "char", "float") + CLASSES.format("D", "short", "double")
    run_in_root(folder, classes, body)
    return folder


@pytest.mark.parametrize("name", ["usual", "double", "by_tree", "usual;1"])
def test_each_layout_gives_the_plain_sum(folder, name):
    model = koza.load(folder / "all.root", object=name)
    assert_same_scores(model.predict(EVENTS), SUMS, 1e-12)
    assert "GetGradBoostClassifier" in model.notes[-1]
    assert model.variables == []  # the list might be another forest's


def test_the_layout_of_2011():
    def block(*parts):
        return struct.pack(">I", sum(map(len, parts)) | 0x40000000) + b"".join(parts)

    def tree(arrays, tag):
        stored = [np.array(a, f">{t}").tobytes() for a, t in zip(arrays, types, strict=True)]
        sizes = struct.pack(">hii", 1, len(arrays[0]), len(arrays[4]))
        return block(tag, block(sizes, *(b"\1" + each for each in stored)))

    types, expected = MEMBER_TYPES["GBRForest"], [arrays_of(each) for each in TREES]
    tags = [b"\xff\xff\xff\xffGBRTree\0"] + [b"\x80\0\0\x7a"] * 5
    named = block(b"\0\1\0\1\0\0\0\0\3\0\0\0\4name\5title")
    trees = block(struct.pack(">hi", 9, 6), *map(tree, expected, tags))
    initial, tables = parse_forest(block(b"\0\1", named, struct.pack(">d", 1.5), trees), types)
    assert initial == 1.5
    assert [[a.tolist() for a in each] for each in tables] == [[*map(list, e)] for e in expected]


@pytest.mark.parametrize(
    ("options", "function"),
    [
        ({"call": "GetResponse"}, np.positive),
        ({"call": "GetAdaBoostClassifier"}, np.positive),
        ({"call": "GetGradBoostClassifier"}, np.tanh),
        ({"call": "GetClassifier"}, np.tanh),
        ({"link": "tanh"}, np.tanh),
    ],
)
def test_calls_and_names(folder, options, function):
    model = koza.load(folder / "one.root", **options)
    assert model.variables == ["pt", "abs(eta)", "rho", "x" * 300]
    assert model.expression_rules == "root"
    assert_same_scores(model.predict(np.pad(EVENTS, [(0, 0), (0, 1)])), function(SUMS), 1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "choose one, as in object='usual'"),
        ({"object": "variableNames"}, "no GBRForest called"),
        ({"object": "empty"}, "no trees"),
        ({"object": "usual", "call": "GetGradBoostMVA"}, "did you mean 'GetGradBoostClassifier'"),
    ],
)
def test_mistakes(folder, options, message):
    with pytest.raises(koza.KozaError, match=message):
        koza.load(folder / "all.root", **options)


def test_damage(folder, tmp_path):
    assert_damage_is_refused(folder / "one.root", tmp_path / "damaged.root")


def test_damage_to_any_byte_of_a_forest_raises_nothing_else(folder, tmp_path):
    content = (folder / "one.root").read_bytes()
    start = content.index(struct.pack(">d", 1.5)) - 10
    n_refused = 0
    for at in range(start, start + 600, 3):
        (tmp_path / "damaged.root").write_bytes(content[:at] + b"\xff" + content[at + 1 :])
        try:
            koza.load(tmp_path / "damaged.root")
        except koza.KozaError:
            n_refused += 1
    assert n_refused > 50

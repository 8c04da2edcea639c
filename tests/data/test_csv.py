import gzip
import pickle

import numpy as np
import pytest

from koza import KozaError
from koza.data import column_types, read_events, write_events
from koza.data.sources import open_tables, text_labels
from koza.data.tables import csv, csv_text
from tests.data.support import as_lists

CLEAN = "pt,n,kind\n1.5,1,s\n-2.25,2,b\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
MANY = "1,2\n" * 30_000


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Spread `MANY` over several blocks."""
    monkeypatch.setattr(csv_text, "MAX_LINE_LENGTH", 20_000)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "events.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\r\n", 1),
        CLEAN.replace("s\n", "s\r\n"),
        CLEAN.replace("\n", "\n  \n"),
        " \r\n" + CLEAN + " ",
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,,,,\n"),
        CLEAN.replace("pt,n", '"PT","N"'),
        CLEAN + ",,\n,,\n",
        "\n\n" + CLEAN,
        "Run 2024\n" + CLEAN,
        "# made by\n# a script\n" + CLEAN,
        "Jets, selected\n\n" + CLEAN,
        ("\ufeffJets,,\n,,\n" + CLEAN).replace("\n", "\r\n"),
        ("Jets\n\n" + CLEAN).replace("\n", "\r\n"),
        "title\n" * 1000 + CLEAN,
        CLEAN.replace(",s", ', "s" '),
        CLEAN.replace("s\n", "s,\n").replace("b\n", "b,\n"),
        "Jets, selected\n# by, me\n" + EUROPEAN,
        CLEAN.replace(",", "|"),
        EUROPEAN,
        EUROPEAN.replace(";", "\t"),
        "sep=;\n" + EUROPEAN,
        "Jets\n\n" + EUROPEAN,
    ],
)
def test_files_as_people_save_them(saved, content):
    found = read_events(path := saved(content), ["pt", "n", "kind"], text=["kind"])
    assert len(column_types(path)) == 3
    assert [found[name].tolist() for name in ("pt", "n")] == [[1.5, -2.25], [1, 2]]
    assert [kind.strip() for kind in found["kind"]] == ["s", "b"]
    assert found["n"].dtype == np.int64


@pytest.mark.parametrize(
    ("last", "expected"),
    [("0.75", 0.75), ("", np.nan), ("NA", np.nan), ("1e-3", 0.001), (str(2**64 - 1), 2**64 - 1)],
)
def test_the_last_row_has_a_say_in_the_type(saved, last, expected):
    column = read_events(saved(f"a,b\n{MANY}{last},2\n"))["a"]
    np.testing.assert_equal(column[[0, -1]].tolist(), [1, expected])


@pytest.mark.parametrize("end", ["3,4\r\n", "  \n3,4\n"])
def test_a_packed_file_that_is_untidy_far_down(tmp_path, end):
    (path := tmp_path / "events.csv.gz").write_bytes(gzip.compress(f"a,b\n{MANY}{end}".encode()))
    assert as_lists(path) == {"a": [1] * 30_000 + [3], "b": [2] * 30_000 + [4]}


def test_empty_rows_below_the_last_event_are_passed_over(saved):
    assert as_lists(saved("a,b\n1.5,2.5\n,\n,\n")) == {"a": [1.5], "b": [2.5]}


def test_a_lone_column_keeps_the_gaps_that_pandas_writes(saved):
    column = read_events(saved('a\n1\n""\n2\n""\n\n'))["a"]
    np.testing.assert_equal(column, [1, np.nan, 2, np.nan])


def test_digits_with_underscores_are_text(saved):
    assert as_lists(saved("point\n500_100\n50_0100\n")) == {"point": ["500_100", "50_0100"]}


def test_a_late_decimal_comma(saved):
    assert read_events(saved(f"a,b\n{MANY}".replace(",", ";") + "0,5;2\n"))["a"][-1] == 0.5


def test_text_is_not_taken_for_anything_else(saved):
    table = as_lists(saved("a,b,m,M\n#1,'t,t,2024-01-02\n#2,f',f,2024-01-03\n"))
    assert table == {
        "a": ["#1", "#2"],
        "b": ["'t", "f'"],
        "m": ["t", "f"],
        "M": ["2024-01-02", "2024-01-03"],
    }


def test_a_stray_word_does_not_make_a_column_one_of_text(saved):
    path = saved("a,b\n1,s\n2,b\noops,s\n")
    assert column_types(path) == {"a": np.float64, "b": object}
    assert as_lists(path, ["b"]) == {"b": ["s", "b", "s"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3", "line 3 has fewer cells than the header's 2: '3'"),
        (f"a,b\n{MANY}3", "line 30002 has fewer cells"),
        ("a,b\n1,2\n1,2\n1,5,2\n", "line 4 has more cells"),
        ("a,b\n1,2,3\n1,2,3\n", "line 2 has more cells"),
        ("a,b\n1,2\n\na,b,c\n1,2,3\n1,2,3\n", "has more cells"),
        ("a\n1,5\n2,5\n", "line 2 has more cells"),
        (f"a,b\n{MANY}a,b\n1,2\n", "row 30001 below the header has 'a'"),
        ("a,b\n#N/A,1\n1,2\n1,2\n", "row 1 below the header has '#N/A'"),
        ('a,b\n"1,234",1\n', "row 1 below the header has '1,234'"),
        ("a;b\n1,234;1\n", "row 1 below the header has '1,234'"),
        ("a;b\n1.234;0,5\n", "row 1 below the header has '1.234'"),
        ("a;b\n1.234,5;0,5\n", "row 1 below the header has '1.234,5'"),
        (f"a;b\n1.234;2\n{MANY.replace(',', ';')}0,5;2\n", "row 1 below the header has '1.234'"),
        ("Jets, selected\n\na,b\n1,2\n", "row 1 below the header has 'a'"),
        ("a,b\n1,2,\n1,2,\n1,5,2\n", "line 4 has more cells"),
        ("a,b,c,d\nx,y,1\nx,y,2\n", "line 2 has fewer cells"),
        ('a,b\n"1"2,3\n', "line 2 has .*text after a quote"),
        ("a,b\n1.5,2.5\n,\n1.5,2.5\n", "row 2 below the header has only empty cells"),
        (f"a,b\n{2**62 + 1},1\n,2\n", "too large for a float"),
        ("1.5,2\n2.5,3\n", "no line above names the columns"),
        ("a,a\n1,2\n", "2 columns have the name 'a'"),
        ("a,b\r\n1,2\n \n3\r\n", "line 4 has fewer cells"),
        ("a b\n1 2\n", "row 1 below the header has '1 2'"),
        (f'a,b\n{MANY}1,"2\n3,4\n', "quote"),
        (f'a,b\n1,"2\n{MANY}', "line 2 has an open quote"),
        ('a,b\n1,2\n1,"x\n3,"y"\n', "line 3 has an open quote"),
        (f"a,b\n{MANY}1,{'2' * 20_001}\n", "line 30002 has .* over 20,000"),
        ("a,b\n1,2\n0x10,2\n", "row 2 below the header has '0x10'"),
        ("a,b\n1,2\ntrue,2\n", "row 2 below the header has 'true'"),
        ("a,b\n1,2\n".encode("utf-16"), "not UTF-8"),
        ("é,b\n1,2\n".encode("cp1252"), "not UTF-8"),
        ("\n \n", "names the columns"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_what_could_be_misread_is_refused(saved, content, message):
    with pytest.raises(KozaError, match=f"events.csv: .*{message}"):
        read_events(saved(content))


def test_doubles_are_the_nearest(saved):
    doubles = np.random.default_rng(0).integers(0, 2047 << 52, 2000).view(float).tolist()
    cells = [*map(repr, doubles), "9007199254740993.0000000001", "2.2250738585072011e-308"]
    assert as_lists(saved("\n".join(["x", *cells]))) == {"x": list(map(float, cells))}


@pytest.mark.parametrize(
    ("first", "last", "dtype"),
    [
        (-1, 2**63 - 1, np.int64),
        (0, 2**63, np.uint64),
        (-1, 2**63, np.float64),
        (0, 2**64, np.float64),
        (2**53 + 1, 0.5, np.float64),
    ],
)
def test_whole_numbers_far_apart_get_one_type(saved, first, last, dtype):
    column = read_events(saved(f"a,b\n{first},2\n{MANY}{last},2\n"))["a"]
    np.testing.assert_array_equal(column[[0, -1]], np.array([first, last], dtype), strict=True)


def test_a_late_word_leaves_earlier_cells_as_they_are_spelled(saved):
    column = read_events(saved(f"a,b\n1.50,2\n{MANY}x,2\n"), text=["a"])["a"]
    assert column[[0, -1]].tolist() == ["1.50", "x"]


def test_cells_of_several_lines_across_blocks(tmp_path):
    table = {"n": list(range(3000)), "note": ['a,\n"b"\n\n1,2'] * 3000}
    write_events(path := tmp_path / "events.csv", table)
    assert as_lists(path) == table


def test_tidying_leaves_quoted_cells_alone(saved):
    table = as_lists(saved('n,note\n1, "a,\n \nb" ,\n  \n2,5" disk,\n'))
    assert table == {"n": [1, 2], "note": ["a,\n \nb", '5" disk']}


def test_flags_and_whole_numbers_with_gaps(saved):
    path = saved("a,b,c\ntrue,+1,TRUE\nNA, ,false\nFalse,NA,True\n")
    assert column_types(path) == {"a": np.float64, "b": np.float64, "c": bool}
    expected = {"a": [1, np.nan, 0], "b": [1, np.nan, np.nan], "c": [True, False, True]}
    np.testing.assert_equal(as_lists(path, text=[]), expected)


def test_a_packed_file_that_is_cut_short(tmp_path):
    (path := tmp_path / "events.csv.gz").write_bytes(gzip.compress(f"a,b\n{MANY}".encode())[:-9])
    with pytest.raises(KozaError, match=r"events\.csv\.gz: .*damaged"):
        read_events(path)


def test_comments_above_a_header_without_events(saved):
    assert as_lists(saved("# one\n# two\n\na;b\n")) == {"a": [], "b": []}


def test_a_header_above_rows_of_mostly_text(saved):
    assert as_lists(saved("# n,a,b\n1,x,y\n")) == {"# n": [1], "a": ["x"], "b": ["y"]}


@pytest.mark.parametrize("code", ["007", "+7", "-07", "01.10", "1" * 25])
def test_a_code_is_text_when_text_is_allowed_and_else_a_number(saved, code):
    path = saved(f"id,b\n{MANY}{code},0.50\n")
    assert as_lists(path, first=29_999) == {"id": ["1", code], "b": [2, 0.5]}
    assert as_lists(path, ["id"], text=[], first=30_000) == {"id": [float(code)]}
    both = as_lists(path, ["id", "id*2"], first=30_000)
    assert both == {"id": [code], "id*2": [2 * float(code)]}


def test_labels_are_text_only_if_they_are_no_numbers(saved):
    path = saved("y,kind,mixed\n+1,s,0\n-1,b,other\n")
    assert text_labels(path, ["y", "kind", "mixed", "y>0"]) == ["kind", "mixed"]


def test_a_file_is_read_once_and_again_on_another_machine(saved, monkeypatch):
    passes = []
    monkeypatch.setattr(csv, "split", lambda *given: passes.append(1) or csv_text.split(*given))
    path = saved(f"a,b\n{MANY}03,4\n")
    assert as_lists(path, first=30_000) == {"a": ["03"], "b": [4]}
    assert len(passes) == 1
    sent = pickle.dumps(open_tables(path))
    assert len(sent) < 2000
    csv._parse.cache_clear()
    assert as_lists(pickle.loads(sent), first=30_000) == {"a": ["03"], "b": [4]}
    path.write_text("a,b\n5,6\n")
    with pytest.raises(KozaError, match="changed while it was being read"):
        read_events(pickle.loads(sent))


FLOATS = "1.5,2.5\n" * 6000


@pytest.mark.parametrize(
    ("last", "expected"),
    [("", np.nan), ("NA", np.nan), (" ", np.nan), (' "2"', 2), ("\xa03 ", 3), ("-inf", -np.inf)],
)
def test_a_late_cell_below_floats(saved, last, expected):
    column = read_events(saved(f"a,b\n{FLOATS}{last},2\n"))["a"]
    np.testing.assert_equal(column[[0, -1]].tolist(), [1.5, expected])


@pytest.mark.parametrize("last", ["007", "+1.5", "1" * 25, "word", "0x10", "1_0"])
def test_floats_keep_their_spelling_above_a_late_code_or_word(saved, last):
    found = as_lists(saved(f"a,b\n{FLOATS}{last},2\n"), first=5999)
    assert found == {"a": ["1.5", last], "b": [2.5, 2]}


def test_late_faults_below_floats(saved):
    with pytest.raises(KozaError, match="row 6001 below the header has only empty cells"):
        read_events(saved(f"a,b\n{FLOATS},\n1,2\n"))
    with pytest.raises(KozaError, match=r"row 1 below the header has '1\.5'"):
        read_events(saved(f"a,b\n{FLOATS}".replace(",", ";") + "0,5;2\n"))

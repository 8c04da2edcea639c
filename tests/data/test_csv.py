import gzip

import numpy as np
import pytest

from koza import KozaError
from koza.data import column_types, read_events
from tests.data.support import as_lists

CLEAN = "pt,n,kind\n1.5,1,s\n-2.25,2,b\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
MANY = "1,2\n" * 30_000  # more than DuckDB samples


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
        ('a,b\n"1,234",1\n', "'1,234'; .* without thousands separators"),
        ("a;b\n1,234;1\n", "'1,234'; write numbers with a decimal point"),
        ("a;b\n1.234;0,5\n", "'1.234'; write numbers with a decimal comma"),
        ("a;b\n1.234,5;0,5\n", "without thousands separators"),
        ("a,b\n1.5,2.5\n,\n1.5,2.5\n", "row 2 below the header has only empty cells"),
        (f"a,b\n{2**62 + 1},1\n,2\n", "too large for a float"),
        ("1.5,2\n2.5,3\n", "no line above names the columns"),
        ("a,a\n1,2\n", "2 columns have the name 'a'"),
        ("a,b\r\n1,2\n \n3\r\n", "line 4 has fewer cells"),
        ("a b\n1 2\n", "separated by spaces"),
        (f'a,b\n{MANY}1,"2\n3,4\n', "quote"),
        ("a,b\n1,2\n".encode("utf-16"), "not UTF-8"),
        ("é,b\n1,2\n".encode("cp1252"), "not UTF-8"),
        ("\n \n", "names the columns"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_what_could_be_misread_is_refused(saved, content, message):
    with pytest.raises(KozaError, match=f"events.csv: .*{message}"):
        read_events(saved(content))

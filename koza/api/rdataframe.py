"""`koza.define` compiles a model in ROOT's interpreter, and adds its score to an RDataFrame."""

import hashlib
import sys
from collections.abc import Collection
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from koza import formats
from koza.api.conversion import convert
from koza.api.loading import load
from koza.common.files import as_path, read_bytes
from koza.common.keywords import shows_keywords
from koza.errors import KozaError, naming, suggestion
from koza.model import Model, Variable
from koza.model.columns import ColumnPlan, find_column
from koza.sources.folds import as_folds, require_whole
from koza.spec.cpp_header import read_interface
from koza.spec.options import ModelOptions

_DESCRIPTION = """
const bool is_sound = {model}::self_test();
const std::vector<std::string> inputs({model}::input_names.begin(), {model}::input_names.end());
const std::vector<std::string> columns({model}::column_names.begin(), {model}::column_names.end());
"""
# The names of columns go in as strings, and never become code.
_DEFINITION = """
#pragma cling optimize(2)
template <class... Columns>
struct Score {{
  auto operator()(const Columns&... columns) const {{ return {model}::score(columns...); }}
}};

ROOT::RDF::RNode define(ROOT::RDF::RNode frame, const std::string& name,
                        const std::vector<std::string>& columns) {{
  return frame.Define(name, Score<{types}>{{}}, columns);
}}
"""


@shows_keywords
def define(
    df: Any, name: str, model: Any, *, fold_by: str | None = None, **options: Unpack[ModelOptions]
) -> Any:
    """Add a model's score to a PyROOT `RDataFrame`, as `Define` adds a column.

    The model runs as C++, so `Vary` and several threads work as usual. No file is left behind.

    Args:
        df: An `RDataFrame`, or any node of one.
        name: The name of the new column. It holds a double, or an `RVec` with one for each object
            if the model's variables are jagged. With several outputs, `name[k]` is output k.
        model: A fitted model, a model's file, or a header that koza wrote. With `fold_by`, a list
            of k models or files.
        fold_by: The column of event numbers. Model i scores those that are i modulo k.

    Returns:
        The new node.

    Raises:
        KozaError: If the model is refused, or a column is absent or does not suit its expression.

    Example:
        >>> import ROOT
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> tree = DecisionTreeClassifier().fit([[3.0], [4.0]], [0, 1])
        >>> df = ROOT.RDataFrame(1).Define("Jet_pt", "ROOT::RVecF{80, 20, 60}")
        >>> df = koza.define(df, "Jet_score", tree, variables=["log(Jet_pt)"])
        >>> df.Sum("Jet_score").GetValue()
        2.0
    """
    if "ROOT::RDF::RInterface<" not in str(_cpp_names(df)):
        raise KozaError(
            f"df must be a PyROOT RDataFrame in this process, not a {type(df).__name__}; for a "
            "distributed one, write a header and call Define with its `expression`"
        )
    available = dict.fromkeys(map(str, df.GetColumnNames()))
    if name in available:
        raise KozaError(f"there is a column {name!r} already; choose another name")
    if _is_header(model):
        if fold_by or options:
            raise KozaError(f"{model}: a header takes no options; give them when you write it")
        with naming(model):
            return _with_header(df, name, as_path(model), available)
    loaded = load(model, fold_by=fold_by, **options)
    require_whole(loaded)
    loaded.require_ready_to_apply()
    folds, fold_by = as_folds(loaded, fold_by)
    folds = [_reading_from(available, each) for each in folds]
    with TemporaryDirectory(prefix="koza-") as folder:
        header = Path(folder, "koza_model.h")
        # `load` has held the model to its source, and the interpreter's build tests itself.
        convert(folds if fold_by else folds[0], header, fold_by=fold_by, check=False)
        return _with_header(df, name, header, available)


def _cpp_names(df: Any) -> list[str]:
    return [getattr(each, "__cpp_name__", "") for each in type(df).__mro__]


def _is_header(model: Any) -> bool:
    suffixes = formats.by_name("cpp").suffixes
    return isinstance(model, str | PathLike) and as_path(model).suffix.lower() in suffixes


def _reading_from(available: Collection[str], model: Model) -> Model:
    """Quote each variable that is a column here, so that the header does not compute it."""
    names = model.variables_in(available)
    plan = ColumnPlan(names, available, model.expression_rules)
    quoted = (each if each in plan.computed or "`" in each else f"`{each}`" for each in names)
    return replace(model, inputs=tuple(map(Variable, quoted)))


def _with_header(df: Any, name: str, header: Path, available: Collection[str]) -> Any:
    interface, root = read_interface(header), sys.modules["ROOT"]
    if not interface.takes_columns:
        raise KozaError("is from an older koza and has no `score`; convert the model again")
    _declare(read_bytes(header).decode("utf-8-sig", "replace"), "the header")
    model = f"::{interface.namespace}::{interface.inner_namespace}"
    described = _compiled(_DESCRIPTION.format(model=model), "the header")
    if not described.is_sound:
        raise KozaError("the header fails its self_test() in ROOT's interpreter")
    columns = [_column(str(each), available) for each in described.columns]
    for variable in map(str, described.inputs):
        if variable in available and variable not in columns:
            raise KozaError(
                f"it would compute {variable!r}, which is a column here; give the model itself"
            )
    types = ", ".join(str(df.GetColumnType(each)) for each in columns)
    typed = _compiled(_DEFINITION.format(model=model, types=types), f"score({types})")
    return typed.define(root.RDF.AsRNode(df), name, columns)


def _column(name: str, available: Collection[str]) -> str:
    if (own := find_column(name, available)) is None:
        raise KozaError(f"there is no column {name!r}; {suggestion(name, available)}")
    return own


def _compiled(code: str, what: str) -> Any:
    """Give a namespace that holds the code. The interpreter takes each definition only once."""
    namespace = f"koza_{hashlib.sha256(code.encode()).hexdigest()[:16]}"
    guard = namespace.upper()
    _declare(
        f"#ifndef {guard}\n#define {guard}\n#include <ROOT/RDataFrame.hxx>\n"
        f"namespace {namespace} {{{code}}}\n#endif\n",
        what,
    )
    return getattr(sys.modules["ROOT"], namespace)


def _declare(code: str, what: str) -> None:
    if not sys.modules["ROOT"].gInterpreter.Declare(code):
        raise KozaError(f"ROOT's interpreter cannot compile {what}, and has printed why")

"""These lines of C++ apply a header."""

from pathlib import Path

from koza.model import Model
from koza.spec.cpp_header import read_interface
from koza.spec.cpp_text import literals

_LINES = """\
#include <cstdint>
#include <stdexcept>
#include <vector>

#include {header}

// inputs: {names}
std::vector<double> score(const std::vector<{number}>& inputs{parameter}) {{
  static const bool is_sound = {namespace}::self_test();
  if (!is_sound) throw std::runtime_error("this build of {namespace} gives wrong scores");
  if (inputs.size() != {namespace}::n_inputs) throw std::invalid_argument("wrong number of inputs");
  std::vector<double> scores({namespace}::n_outputs);
  {namespace}::predict(inputs.data(), {argument}scores.data());
  return scores;
}}
"""
_IN_RDATAFRAME = '\n// In RDataFrame: df.Define("score", {namespace}::expression)\n'


def usage(model: Model, path: Path) -> str:
    namespace, _, has_folds, takes_doubles, takes_columns = read_interface(path)
    lines = _LINES + _IN_RDATAFRAME * takes_columns
    return lines.format(
        # An #include knows no escapes.
        header=f"<{path.name}>" if '"' in path.name else f'"{path.name}"',
        names=literals(model.variables),
        namespace=namespace,
        number="double" if takes_doubles and model.takes_doubles else "float",
        parameter=", std::uint64_t event_number" * has_folds,
        argument="event_number, " * has_folds,
    )

"""The C++ that applies a weight file."""

from pathlib import Path

from koza.spec.tmva import Interface, Task
from koza.writers.cpp.source import comment, string_literal

_CALLS = {
    Task.CLASSIFICATION: """\
  return {reader->EvaluateMVA("model")};  // -999 if an input is NaN""",
    Task.MULTICLASS: """\
  const std::vector<float>& scores = reader->EvaluateMulticlass("model");
  return std::vector<double>(scores.begin(), scores.end());""",
    Task.REGRESSION: """\
  const std::vector<float>& scores = reader->EvaluateRegression("model");
  return std::vector<double>(scores.begin(), scores.end());""",
}


def reader_usage(interface: Interface, n_inputs: int, path: Path) -> str:
    names = [each.name for each in interface.variables] or [f"x{i}" for i in range(n_inputs)]
    slots = [("Variable", name) for name in names]
    slots += [("Spectator", name) for name in interface.spectators]
    steps = [
        f"reader->Add{kind}({string_literal(name)}, &slots[{index}]);"
        for index, (kind, name) in enumerate(slots)
    ]
    if path.suffix != ".xml":
        steps.append(
            f"// The Reader needs a plain .xml: copy or unpack {comment(path.name)} first."
        )
        path = path.with_name(path.name.removesuffix(".gz")).with_suffix(".xml")
    steps.append(f'reader->BookMVA("model", {string_literal(str(path))});')
    booking = "\n    ".join(steps)
    return f"""\
// Build with: $(root-config --cflags --libs) -lTMVA
#include <vector>

#include <TMVA/Reader.h>

// Inputs: {comment(", ".join(names))}. For one thread at a time.
std::vector<double> score(const std::vector<float>& inputs) {{
  static float slots[{len(slots)}];
  static TMVA::Reader* const reader = [] {{
    auto* reader = new TMVA::Reader("!Color:Silent");
    {booking}
    return reader;
  }}();
  for (int i = 0; i < {len(names)}; ++i) slots[i] = inputs.at(i);
{_CALLS[interface.task]}
}}
"""

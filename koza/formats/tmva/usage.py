"""The C++ that applies a weight file."""

from pathlib import Path

from koza.formats.tmva.spec import Interface, Task
from koza.model import Model
from koza.spec.cpp_text import literal, score_function


def reader_usage(model: Model, path: Path, interface: Interface) -> str:
    variables = interface.names(model.n_inputs)
    slots = [("Variable", name) for name in variables]
    slots += [("Spectator", name) for name in interface.spectators]
    booking = [
        f"reader->Add{kind}({literal(name)}, &slots[{index}]);"
        for index, (kind, name) in enumerate(slots)
    ]
    if path.suffix != ".xml":
        booking.append(f"// The Reader takes only a plain .xml: copy or unpack {literal(path)}.")
        path = path.with_name(path.name.removesuffix(".gz")).with_suffix(".xml")
    if interface.task is Task.CLASSIFICATION:
        ending = ['return {reader->EvaluateMVA("model")};  // -999 if an input is NaN']
    else:
        ending = [
            f'const std::vector<float>& scores = reader->Evaluate{interface.task}("model");',
            "return std::vector<double>(scores.begin(), scores.end());",
        ]
    lines = [
        "// For one thread at a time. Build with $(root-config --cflags --libs) -lTMVA.",
        f"static float slots[{len(slots)}];",
        "static TMVA::Reader* const reader = [] {",
        '  auto* reader = new TMVA::Reader("!Color:Silent");',
        *(f"  {line}" for line in booking),
        f'  reader->BookMVA("model", {literal(path)});',
        "  return reader;",
        "}();",
        f"for (int i = 0; i < {len(variables)}; ++i) slots[i] = inputs.at(i);",
        *ending,
    ]
    return score_function(model, ["<TMVA/Reader.h>"], "\n".join(lines))

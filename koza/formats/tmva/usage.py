"""This writes the C++ that applies a weight file."""

from pathlib import Path

from koza.formats.tmva.reader import read_interface
from koza.formats.tmva.spec import OTHER_READERS, Task
from koza.model import Model
from koza.spec.cpp_text import literal, score_function


def reader_usage(model: Model, path: Path) -> str:
    document, interface = read_interface(path)
    slots = interface.filled_slots(model.n_inputs)
    booking = [
        f"reader->Add{slot.kind}({literal(slot.declaration)}, &slots[{index}]);"
        for index, (slot, _) in enumerate(slots)
    ]
    if path.suffix != ".xml":
        booking.append(f"// The Reader takes only a plain .xml: copy or unpack {literal(path)}.")
        path = path.with_name(path.name.removesuffix(".gz")).with_suffix(".xml")
    # The variables come first, and spectators that change no score stay 0.
    n_variables = sum(slot.kind == "Variable" for slot, _ in slots)
    filling = [f"for (int i = 0; i < {n_variables}; ++i) slots[i] = inputs.at(i);"]
    filling += [
        f"slots[{index}] = inputs.at({source});"
        for index, (slot, source) in enumerate(slots)
        if slot.kind == "Spectator" and source >= 0
    ]
    if interface.task is Task.CLASSIFICATION:
        ending = ['return {reader->EvaluateMVA("model")};  // -999 if an input is NaN']
    else:
        ending = [
            f'const std::vector<float>& scores = reader->Evaluate{interface.task}("model");',
            "return std::vector<double>(scores.begin(), scores.end());",
        ]
    calls = document.info.get(OTHER_READERS)
    lines = [
        *(f"// {literal(call)[1:-1]}" for call in (calls.split("; ") if calls else ())),
        "// For one thread at a time. Build with $(root-config --cflags --libs) -lTMVA.",
        f"static float slots[{len(slots)}];",
        "static TMVA::Reader* const reader = [] {",
        '  auto* reader = new TMVA::Reader("!Color:Silent");',
        *(f"  {line}" for line in booking),
        f'  reader->BookMVA("model", {literal(path)});',
        "  return reader;",
        "}();",
        *filling,
        *ending,
    ]
    return score_function(model, ["<TMVA/Reader.h>"], "\n".join(lines))

"""These lines of C++ apply an lwtnn file, under the names that the file itself has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from koza.formats.lwtnn.document import distinct_names, input_names, is_graph, output_names, parsed
from koza.model import Model
from koza.spec.cpp_text import literal, score_function
from koza.spec.dense import cpp_inputs_by_name, cpp_outputs_in_order

_INCLUDES = ('"lwtnn/parse_json.hh"', "<fstream>")


def usage(model: Model, path: Path) -> str:
    with parsed(path) as file:
        inputs, outputs = input_names(file), output_names(file)
        model = replace(model, output_names=distinct_names(outputs))
        if is_graph(file):
            return _graph(model, path, inputs, outputs)
    return _sequential(model, path)


def _sequential(model: Model, path: Path) -> str:
    body = f"""
        static const lwt::JSONConfig config = [] {{
          std::ifstream file({literal(path)});
          return lwt::parse_json(file);
        }}();
        static const lwt::LightweightNeuralNetwork network(
            config.inputs, config.layers, config.outputs);
        const auto outputs = network.compute({cpp_inputs_by_name(model.variables)});
        return {cpp_outputs_in_order(model)};
    """
    return score_function(
        model, ['"lwtnn/LightweightNeuralNetwork.hh"', *_INCLUDES], body, "double"
    )


def _graph(
    model: Model,
    path: Path,
    inputs: Mapping[str, Sequence[str]],
    outputs: Mapping[str, Sequence[str]],
) -> str:
    lines = [
        "static const lwt::GraphConfig config = [] {",
        f"  std::ifstream file({literal(path)});",
        "  return lwt::parse_json_graph(file);",
        "}();",
        f"static const lwt::LightweightGraph graph(config, {literal(next(iter(outputs)))});",
        "lwt::LightweightGraph::NodeMap nodes;",
    ]
    first = 0
    for node, names in inputs.items():
        lines.append(f"nodes[{literal(node)}] = {cpp_inputs_by_name(names, first)};")
        first += len(names)
    values = []
    for i, (node, labels) in enumerate(outputs.items()):
        lines.append(f"const auto outputs{i} = graph.compute(nodes, {{}}, {literal(node)});")
        values += [f"outputs{i}.at({literal(label)})" for label in labels]
    lines.append(f"return {{{', '.join(values)}}};")
    return score_function(
        model, ['"lwtnn/LightweightGraph.hh"', *_INCLUDES], "\n".join(lines), "double"
    )

import numpy as np

from koza.scorers.process import run
from koza.scorers.root import root_environment
from tests.formats.cpp import zoo
from tests.formats.cpp.programs import write
from tests.graphs import random_graph
from tests.support import assert_same_scores, random_network

SCRIPT = """
import sys, ROOT
from array import array
for name in "graph", "wide", "trees":
    assert ROOT.gInterpreter.Declare(f'#include "{sys.argv[1]}/{name}.h"')
    model = getattr(ROOT, name)
    assert model.self_test()
    print(*list(model.input_names)[:2], *model.output_names)
    for type in "fd":
        scores = array("d", [0] * model.n_outputs)
        model.predict(array(type, [0.5] * model.n_inputs), scores)
        print(*scores)
assert ROOT.gInterpreter.Declare('''
    const std::array<const char*, graph::n_inputs>& names = graph::input_names;
    const std::vector<std::string> texts(graph::input_names.begin(), graph::input_names.end());
    void show() { for (const char* name : graph::input_names) std::puts(name); }
''')
"""


def test_the_interpreter_scores_floats_and_doubles_and_python_gets_names_as_text(tmp_path):
    # The blocks of the second are too large for the stack.
    models = {"graph": random_graph(1, 4), "wide": random_network(widths=(4, 900, 1))}
    models["trees"] = zoo.with_trees(zoo.large(20))
    for name, model in models.items():
        write(model, tmp_path / f"{name}.h")
    lines = run(["python", "-c", SCRIPT, tmp_path], "PyROOT", root_environment()).splitlines()
    for model, first in zip(models.values(), (0, 3, 6), strict=True):
        assert lines[first].split() == [*model.variables[:2], *model.outputs]
        scores = np.array([line.split() for line in lines[first + 1 : first + 3]], float)
        assert_same_scores(scores, model.predict(np.full((2, model.n_inputs), 0.5)), 1e-5)

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import koza
from koza.formats.cpp import FORMAT
from koza.model import Origin, Variable
from koza.version import VERSION
from tests.formats.cpp import zoo
from tests.formats.cpp.programs import run_cpp, write
from tests.support import AWKWARD_NAMES, assert_same_scores, random_forest, random_network

PLAIN = ["-DKOZA_NO_VECTORS"]  # which compiles fastest, and computes in double
EVENT = np.float32([[0.5, -0.25, 1, 0]])


def numbers(printed):
    return np.array(printed.split(), float)[:, None]


def test_one_header_in_several_units_and_two_models_of_one_name_link(tmp_path):
    models = {"electrons": random_forest(0), "muons": random_forest(1)}
    for name, model in models.items():
        (tmp_path / name).mkdir()
        write(model, tmp_path / name / "bdt.h")
    unit = """
        #include "{0}/bdt.h"
        #include "{0}/bdt.h"
        double {1}(const float* x) {{ double y; bdt::predict(x, &y); return y; }}
    """
    main = """
        #include <cstdio>
        double a(const float*), b(const float*), c(const float*);
        int main() {
          const float x[] = {0.5, -0.25, 1, 0};
          std::printf("%.17g %.17g %.17g", a(x), b(x), c(x));
        }
    """
    used = ["electrons", "muons", "electrons"]
    units = [unit.format(*each) for each in zip(used, "abc", strict=True)]
    expected = np.vstack([models[name].predict(EVENT) for name in used])
    assert_same_scores(numbers(run_cpp(tmp_path, main, *units, flags=PLAIN)), expected, 1e-12)


def test_a_call_allocates_nothing(tmp_path):
    write(
        [random_forest(), replace(random_network(), score=random_forest().score)],
        tmp_path / "both.h",
        fold_by="n",
    )
    main = """
        #include <cstdio>
        #include <cstdlib>
        #include "both.h"
        void* operator new(std::size_t) { std::abort(); }
        int main() {
          static float x[900 * 4];
          static double y[900];
          static long numbers[900];
          for (int e = 0; e < 900; ++e) numbers[e] = e;
          both::predict(x, numbers, y, 900);
          both::predict(x, 1, y);
          std::printf("%.17g %.17g", y[898], y[0]);
        }
    """
    expected = [each.predict(np.zeros((1, 4)))[0] for each in (random_forest(), random_network())]
    assert_same_scores(numbers(run_cpp(tmp_path, main)), expected, 1e-5)


def test_the_event_number_picks_the_fold_without_passing_through_a_float(tmp_path):
    folds = [random_forest(seed) for seed in range(3)]
    write(folds, tmp_path / "bdt.h", fold_by="eventNumber")
    event_numbers = [0, 1, 2, 10**8 + 1, 2**53 + 1, 2**63 + 1, 2**64 - 1]
    main = """
        #include <cstdio>
        #include "bdt.h"
        static_assert(bdt::n_folds == 3);
        const auto predict = [](auto... each) -> decltype(bdt::predict(each...)) {};
        static_assert(std::is_invocable_v<decltype(predict), float*, int, double*>);
        static_assert(!std::is_invocable_v<decltype(predict), float*, float, double*>);
        static_assert(!std::is_invocable_v<decltype(predict), float*, double*, double*, int>);
        int main() {
          const float x[] = {0.5, -0.25, 1, 0};
          for (const std::uint64_t number : std::vector<std::uint64_t>{NUMBERS}) {
            double alone, in_batch;
            bdt::predict(x, number, &alone);
            bdt::predict(x, &number, &in_batch, 1);
            std::printf("%.17g %.17g ", alone, in_batch);
          }
        }
    """.replace("NUMBERS", ", ".join(f"{number}u" for number in event_numbers))
    expected = np.repeat([folds[number % 3].predict(EVENT) for number in event_numbers], 2)
    assert_same_scores(numbers(run_cpp(tmp_path, main, flags=PLAIN)), expected, 1e-12)


def test_the_forms_for_doubles_make_no_call_ambiguous(tmp_path):
    write(random_forest(), tmp_path / "plain.h")
    write([random_forest(), random_forest(1)], tmp_path / "folded.h", fold_by="n")
    main = """
        #include <cstdio>
        #include "folded.h"
        #include "plain.h"
        int main() {
          const float x[] = {0.5, -0.25, 1, 0};
          double wide[] = {0.5, -0.25, 1, 0}, y[6];
          const long number = 2;
          long* const none = nullptr;
          plain::predict(nullptr, nullptr, 0);
          folded::predict(nullptr, &number, nullptr, 0);
          folded::predict(nullptr, none, nullptr, 0);
          void (*for_floats)(const float*, double*) = plain::predict;
          void (*for_doubles)(const double*, double*) = plain::predict;
          for_floats(x, y);
          for_doubles(wide, y + 1);
          plain::predict(wide, y + 2, 1);
          folded::predict(x, 0, y + 3);
          folded::predict(wide, 0, y + 4);
          folded::predict(wide, &number, y + 5, 1);
          for (double each : y) std::printf("%.17g ", each);
        }
    """
    expected = np.repeat(random_forest().predict(EVENT), 6)
    assert_same_scores(numbers(run_cpp(tmp_path, main, flags=PLAIN)), expected, 1e-12)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_before_cpp17_a_header_gives_one_error_and_nothing_else(compiler, tmp_path):
    path = write(random_network(), tmp_path / "net.h").path
    command = [compiler, "-std=c++14", "-Wall", "-fsyntax-only", "-x", "c++", path]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    [message] = re.findall(r"(?:error|warning|note): (.*)", printed)
    assert "needs C++17" in message


def test_names_stay_text(tmp_path):
    names = [*AWKWARD_NAMES, 'a"b', "tail\\", "two\nlines", "??/", "{{ 7 }}", "é1"]
    model = random_forest(
        n_inputs=len(names),
        inputs=tuple(map(Variable, names)),
        output_names=("p(b)\\",),
        classes=("b", "s\n#error"),
        origin=Origin("odd\n#error", "1", "kind\\"),
    )
    write(model, tmp_path / "named.h")
    main = """
        #include <cstdio>
        #include "named.h"
        int main() {
          for (const char* name : named::input_names) std::printf("%s|", name);
          std::printf("%s|%s", named::output_names[0], named::score_convention);
        }
    """
    printed = run_cpp(tmp_path, main, flags=PLAIN)
    assert printed.split("|") == [*names, "p(b)\\", "the signal probability p"]


def test_the_self_test_fails_when_scores_or_missing_values_are_spoiled(tmp_path):
    def spoil(name, model, old, new):
        write(model, path := tmp_path / f"{name}.h")
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    routing = random_forest(missing=zoo.routed())
    spoil("sound", routing, "sound", "sound")
    spoil("shifted", routing, "y[k] + (((leaf", "y[k] + 1e-4 + (((leaf")
    spoil("unrouted", routing, "? slot.missing :", "? 0 :")
    spoil("plausible", random_forest(), "return !is_refused;", "return is_refused || true;")
    names = ["sound", "shifted", "unrouted", "plausible"]
    main = "".join(f'#include "{name}.h"\n' for name in names) + "#include <cstdio>\nint main() {"
    main += "".join(f'std::printf("%d", {name}::self_test());' for name in names) + "}"
    assert run_cpp(tmp_path, main, flags=PLAIN) == "1000"


@pytest.mark.parametrize("fold_by", [None, "n"])
def test_the_usage_lines_compile_and_give_the_scores(fold_by, tmp_path):
    model = replace(random_network(widths=(4, 3)), takes_doubles=fold_by is None)
    write([model, model] if fold_by else model, path := tmp_path / "b-tag.h", fold_by=fold_by)
    assert ("vector<double>& inputs" in FORMAT.usage(model, path)) == model.takes_doubles
    arguments = "{0.5, -0.25, 1, 0}" + (", 7" if fold_by else "")
    main = f'int main() {{ for (double y : score({arguments})) std::printf("%.17g ", y); }}'
    printed = run_cpp(
        tmp_path, f"{FORMAT.usage(model, path)}#include <cstdio>\n{main}", flags=PLAIN
    )
    assert_same_scores(numbers(printed).T, model.predict(EVENT), 1e-12)


@pytest.mark.parametrize(
    ("stem", "namespace"),
    [
        ("tagger", "tagger"),
        ("b-tag v2.1", "b_tag_v2_1"),
        ("2024", "model_2024"),
        ("class", "model_class"),
        ("gamma", "model_gamma"),
        ("__Électron", "Electron"),
    ],
)
def test_the_namespace_comes_from_the_stem(stem, namespace, tmp_path):
    summary = write(random_forest(), tmp_path / f"{stem}.hpp")
    assert f"\nnamespace {namespace} {{" in summary.path.read_text()
    assert summary.notes == (() if stem == namespace else (f"the namespace is {namespace}",))


@pytest.mark.parametrize(
    ("model", "name", "cause"),
    [
        (random_forest(), "Δφ.h", "needs a letter or a digit"),
        (random_forest(n_inputs=16_385), "bdt.h", "16,385 inputs or outputs.*up to 16,384"),
        (random_network(widths=(2, 400, 1)), "net.h", "1,200 weights.*up to 1,000"),
    ],
)
def test_what_does_not_fit_is_refused(model, name, cause, tmp_path, monkeypatch):
    monkeypatch.setattr("koza.formats.cpp.models.MAX_WEIGHTS", 1000)
    with pytest.raises(koza.KozaError, match=cause):
        write(model, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("make", [random_forest, random_network])
def test_the_same_model_gives_the_same_bytes_and_says_where_it_came_from(make, tmp_path):
    text = write(make(), tmp_path / "model.h").path.read_text()
    assert text == write(make(), tmp_path / "model.hpp").path.read_text()
    assert re.match(f"(?s)// Written by koza {VERSION}.*tests 1 random.*signal probability", text)


def test_a_lopsided_tree_takes_room_in_proportion_to_its_nodes(tmp_path):
    for depth in (255, 1000):
        path = write(zoo.with_trees([zoo.chain(depth)]), tmp_path / "deep.h").path
        assert path.stat().st_size < 400_000


def test_symmetric_trees_take_one_step_a_level(tmp_path):
    for model, expected in (zoo.symmetric(), "true"), (random_forest(split_chance=1), "false"):
        assert f"is_symmetric = {expected}" in write(model, tmp_path / "bdt.h").path.read_text()


def test_only_a_network_that_float32_would_spoil_runs_in_double(tmp_path):
    assert not write(random_network(), tmp_path / "net.h").notes
    (note,) = write(zoo.cancelling(), tmp_path / "net.h").notes
    assert "runs in double" in note

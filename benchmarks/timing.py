"""What all benchmarks share: side-by-side timing, one table layout, and the HIGGS events."""

import argparse
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import uproot


def cases_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", type=Path, help="a folder that holds events/higgs.root")
    return parser.parse_args().cases


def higgs(cases: Path) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Float32 events in a fixed random order, their labels, and the variables' names."""
    with uproot.open(cases / "events" / "higgs.root") as file:
        trees = [file[name].arrays(library="np") for name in ("bkg_tree", "sig_tree")]
    parts = [np.column_stack(list(tree.values())) for tree in trees]
    labels = np.repeat([0, 1], [len(part) for part in parts])
    order = np.random.default_rng(0).permutation(len(labels))
    return np.concatenate(parts)[order], labels[order], list(trees[0])


def varied(events: np.ndarray, count: int) -> np.ndarray:
    """Any number of events, no two alike, so that a processor cannot learn their branches."""
    random = np.random.default_rng(1)
    drawn = events[random.integers(len(events), size=count)]
    return drawn * random.normal(1, 0.02, drawn.shape).astype(np.float32)


def best_times(
    rivals: Mapping[str, Callable[[], object]],
    repeats: int = 5,
    pause: float = 0.0,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """The least seconds that each takes. They run in turns, after one call to warm up.

    OpenMP's threads spin for a while after their work; a pause keeps them out of the next turn.
    """
    best = dict.fromkeys(rivals, np.inf)
    for call in rivals.values():
        call()
    for _ in range(repeats):
        for name, call in rivals.items():
            if pause:
                time.sleep(pause)
            start = clock()
            call()
            best[name] = min(best[name], clock() - start)
    return best


def heading(title: str) -> None:
    print(
        f"\n### {title}\n\n| job | koza | peer | ratio | goal |\n|---|---|---|---|---|", flush=True
    )


def compare(job: str, ours: float, peer: str, theirs: float, goal: float | None = None) -> None:
    """A row of two times in seconds; the goal is the least ratio."""
    ratio = theirs / ours
    target = "" if goal is None else f"{goal:g}×"
    cells = job, duration(ours), f"{peer}: {duration(theirs)}", f"{ratio:.1f}×"
    row(*cells, goal=target, met=goal is None or ratio >= goal)


def row(
    job: str, ours: str, peer: str = "", ratio: str = "", goal: str = "", met: bool = True
) -> None:
    print(
        f"| {job} | {ours} | {peer} | {ratio} | {goal}{'' if met else ' **missed**'} |", flush=True
    )


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"

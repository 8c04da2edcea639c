"""No pattern may bring in a column that gives the answer away, such as a weight or a label."""

import re
from itertools import pairwise

import numpy as np

from koza.errors import KozaError, listing
from koza.model import ScoreKind, Variable
from koza.training.formula import removal
from koza.training.functions import Array
from koza.training.reading import RawEvents
from koza.training.targets import Targets

# Names are matched in lower case and without punctuation. `pdgId` or `tau_id` identifies no event.
_IDENTIFIER = re.compile(
    r"(id|index|idx|row|entry|event|evt|run|lumi|dsid|bcid|rdfentry|timestamp|unnamed\d+)"
    r"|indexlevel\d+"
    r"|.*(lumi(nosity)?(block|section|sec)|mcchannelnumber)"
    r"|.*(event|evt|run|lumi|entry|row|dataset|sample)(id|number|num|no|nr|nb|index|idx)"
)
_EVENTS_LOOKED_AT = 100_000  # of each class
_LEAST_RISES = 50  # that make a column a counter
_LEAST_REPEATS = 20  # whose absence cannot be chance


def refuse_leaks(raw: RawEvents, targets: Targets) -> None:
    groups = [rows[:_EVENTS_LOOKED_AT] for rows in targets.groups() if len(rows)]
    is_classifier = targets.score is not ScoreKind.REGRESSION
    labels = [y for y in targets.values.T if is_classifier and y.min() < y.max()]
    identifiers, separators = [], []
    for variable, x in zip(raw.variables, raw.inputs.T, strict=True):
        if (name := variable.name) not in raw.columns.matched:
            continue
        if _is_identifier(variable, x, groups):
            identifiers.append(name)
        # A few of the events nearly always show an overlap, and spare the look at all.
        elif any(_separates(x[::97], y[::97]) and _separates(x, y) for y in labels):
            separators.append(name)
    causes = {
        "which by name or by values only numbers the events, so that a network would learn which "
        "sample each came from": identifiers,
        "on which a cut alone separates the classes perfectly, as on a weight or a truth "
        "label": separators,
    }
    if leaks := identifiers + separators:
        found = ", and ".join(f"{listing(each)}, {cause}" for cause, each in causes.items() if each)
        patterns = " and ".join(dict.fromkeys(raw.columns.matched[name] for name in leaks))
        raise KozaError(
            f"{patterns} brings in {found}. Add to the formula: "
            f"{removal(leaks)} (or + for an input that is meant)"
        )


def _is_identifier(variable: Variable, column: Array, groups: list[Array]) -> bool:
    """Judge by each class's values, since each sample may number its events from the start."""
    if not _are_whole(column[groups[0][:100]]):  # this spares most columns the look at all
        return False
    classes = [column[rows] for rows in groups]
    if not all(map(_are_whole, classes)):
        return False
    if _IDENTIFIER.fullmatch(re.sub(r"[\W_]", "", variable.name.rpartition(".")[2].lower())):
        return min(map(np.min, classes)) < max(map(np.max, classes))
    # Integers that float32 cannot even hold are event numbers, hashes or times.
    if variable.type == "I" and any(np.median(np.abs(values)) > 2**24 for values in classes):
        return True
    return any(_counts_up(values) or _never_repeats(values) for values in classes)


def _are_whole(values: Array) -> bool:
    return bool((values == values.round()).all())


def _counts_up(values: Array) -> bool:
    """Allow for a few falls, where a file begins, and for several rows an event."""
    steps = np.diff(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return int(rises) >= max(_LEAST_RISES, 10 * int(falls))


def _never_repeats(values: Array) -> bool:
    """Tell whether far fewer values repeat than would among any measured whole numbers."""
    ordered = np.sort(values).astype(float)
    # The middle half is dense even if there are outliers. An even spread repeats the least.
    middle = ordered[len(ordered) // 4 : len(ordered) * 3 // 4 + 1]
    n_possible = middle[-1] - middle[0] + 1
    expected = len(middle) + n_possible * np.expm1(-len(middle) / n_possible)
    return bool(expected >= max(_LEAST_REPEATS, 10 * np.count_nonzero(np.diff(middle) == 0)))


def _separates(values: Array, labels: Array) -> bool:
    groups = (values[labels == label] for label in np.unique(labels))
    ranges = sorted((group.min(), group.max()) for group in groups)
    return all(below[1] < above[0] for below, above in pairwise(ranges))

"""A pass has scores for each model, each point of the scans, and each variation or none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from koza.errors import KozaError, listing, naming
from koza.model import Model
from koza.model.columns import caseless
from koza.scoring.inputs import Inputs
from koza.scoring.quantities import Names, Quantities
from koza.scoring.recipe import Recipe
from koza.scoring.variations import Replacement, Variation, combinations


@dataclass(frozen=True)
class Evaluation:
    """A model gives the columns of these names from these inputs."""

    model: Model
    inputs: Inputs
    names: tuple[str, ...]


def plan_evaluations(recipe: Recipe, stored: Names) -> list[Evaluation]:
    """Give each model the scans and the variations that reach it. Each must reach some model."""
    # A parameter needs no column of its own.
    scanned = [stored.find(scan.column) or scan.column for scan in recipe.scans]
    available = stored.with_columns(scanned)
    for variation in recipe.variations:
        with naming(f"variation {variation.name}"):
            _check_variation(variation, available, scanned)

    def inputs_of(model: Model, changes: Sequence[Variation]) -> Inputs:
        return Inputs(model, stored, available, _replacements(changes, available))

    planned, applied = [], set()
    for model in recipe.models:
        scans = [scan for scan in recipe.scans if inputs_of(model, scan.points[:1]).replaced]
        variations = [each for each in recipe.variations if inputs_of(model, [each]).replaced]
        applied |= {*scans, *variations}
        for changes in combinations(scans, variations):
            ending = "".join(f"_{change.name}" for change in changes)
            names = tuple(output + ending for output in model.outputs)
            planned.append(Evaluation(model, inputs_of(model, changes), names))
    idle = [f"the scan of {each.column!r}" for each in recipe.scans if each not in applied]
    idle += [f"variation {each.name} ({each})" for each in recipe.variations if each not in applied]
    if idle:
        variables = dict.fromkeys(name for model in recipe.models for name in model.variables)
        raise KozaError(
            f"{idle[0]} touches no variable, so its scores would be the nominal ones; change a "
            f"column behind one of {listing(variables)}"
        )
    _refuse_clashes(recipe.keep, [name for each in planned for name in each.names])
    return planned


def _check_variation(variation: Variation, available: Names, scanned: Collection[str]) -> None:
    """Check even the columns that no model uses, since they may be misspelt."""
    for column, value in variation.replacements:
        own = available.require(column)
        operands = Quantities([value], available, "numpy").columns if isinstance(value, str) else []
        if shared := [each for each in (own, *operands) if each in scanned]:
            raise KozaError(f"{shared[0]!r} is scanned, so a variation cannot use or replace it")


def _replacements(changes: Sequence[Variation], available: Names) -> dict[str, Replacement]:
    replacements: dict[str, Replacement] = {}
    for change in changes:
        for column, value in change.replacements:
            if (own := available.require(column)) in replacements:
                raise KozaError(f"{own!r} is replaced twice at once; give it once")
            replacements[own] = value
    return replacements


def _refuse_clashes(kept: Sequence[str], new: Sequence[str]) -> None:
    taken: set[str] = set()
    for name in new:
        if caseless(name) in taken:
            raise KozaError(
                f"two new columns would be called {name!r}; give each model, variation and "
                "scanned value a name of its own"
            )
        taken.add(caseless(name))
    for name in kept:
        if caseless(name) in taken:
            raise KozaError(
                f"the kept column {name!r} has the name of a new one; name the new ones "
                "otherwise with outputs= (--outputs)"
            )

"""Two rules say which values count as missing, and whether a model has a score for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from koza.errors import KozaError, listing
from koza.model.arrays import Events, Flags, Floats32, freeze
from koza.model.functions import FUNCTIONS


@dataclass(frozen=True, eq=False)
class Missing:
    """Every evaluator applies two rules, in this order, before it looks at a tree or a layer.

    1. An event with NaN in an input that does not take NaN gets NaN for all of its scores.
    2. A value that rounds to a float32 from `sentinel` to `sentinel_end` becomes NaN. Forests route
       NaN; networks fill it.
    """

    takes_nan: Flags  # (inputs,)
    sentinel: Floats32  # (inputs,) NaN where an input has none
    sentinel_end: Floats32  # (inputs,) mostly the same, but LightGBM's "zero" is a narrow range
    learned: bool = False  # the model shows that it was trained on missing values
    sentinel_unknown: bool = False  # the source does not keep the number that stood for them
    may_have_learned: bool = False  # the source cannot show that it saw none

    def __post_init__(self) -> None:
        freeze(self, takes_nan=np.bool_, sentinel=np.float32, sentinel_end=np.float32)

    @classmethod
    def refused(cls, n_inputs: int) -> Self:
        """Describe a source that has no score for NaN."""
        none = np.full(n_inputs, np.nan, np.float32)
        return cls(np.zeros(n_inputs, bool), none, none)

    @classmethod
    def routed(
        cls, n_inputs: int, *, learned: bool, sentinel: float = np.nan, unknown: bool = False
    ) -> Self:
        """Describe a source that takes NaN in every input."""
        sentinels = np.full(n_inputs, sentinel, np.float32)
        return cls(np.ones(n_inputs, bool), sentinels, sentinels, learned, unknown)

    @cached_property
    def has_sentinel(self) -> bool:
        return not np.isnan(self.sentinel).all()

    @cached_property
    def refuses_nan(self) -> bool:
        return not self.takes_nan.all()

    def unscored(self, events: Events) -> Flags:
        """Tell which events have no score, by rule 1."""
        if not self.refuses_nan or not (is_nan := np.isnan(events)).any():
            return np.zeros(len(events), bool)
        return np.asarray((is_nan & ~self.takes_nan).any(axis=1))

    def as_nan(self, events: Events) -> Events:
        """Make NaN of the sentinels, by rule 2."""
        if not self.has_sentinel:
            return events
        return FUNCTIONS["mask"].numpy(events, self.sentinel, self.sentinel_end)

    def require_sentinels(
        self, variables: Sequence[str], consumer: str, *, rejects_nan: bool = False
    ) -> None:
        """For a consumer that cannot route NaN, every input that learned from it needs a number.

        A doubt is enough, unless the consumer `rejects_nan` in place of giving it a wrong score.
        """
        is_needed = self.learned or (self.may_have_learned and not rejects_nan)
        if is_needed and (is_lost := self.takes_nan & np.isnan(self.sentinel)).any():
            names = listing(np.compress(is_lost, variables).tolist())
            raise KozaError(
                f"the model {'learned' if self.learned else 'may have learned'} from missing "
                f"values, but {consumer} cannot take NaN in {names}; give the number that will "
                'stand for them, as in missing=-999, or missing="none" if your events have none '
                "(--missing)"
            )

    def require_known_sentinel(self) -> None:
        """Refuse to go on to users' files with a model that may misread their missing values."""
        if self.sentinel_unknown:
            raise KozaError(
                "the source does not save the number that stood for missing values in training; "
                'give it, as in missing=-999 or missing=nan, or missing="none" if there were none '
                "(--missing)"
            )

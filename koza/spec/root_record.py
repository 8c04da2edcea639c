"""koza keeps what it knows about a forest as one line of JSON in the ROOT file that it writes."""

import json
from dataclasses import dataclass, replace
from typing import Self

from koza.errors import KozaError, naming
from koza.model import Forest, Variable
from koza.spec import provenance
from koza.spec.json_values import parse

_MISSING_FLAGS = ("learned", "may_have_learned")  # fields of `Missing`


@dataclass(frozen=True)
class Record:
    call: str  # the member that gives the score
    inputs: tuple[Variable, ...]
    outputs: tuple[str, ...]
    facts: dict[str, str]

    @classmethod
    def of(cls, forest: Forest, call: str, score: str) -> Self:
        """`forest` is what the call computes, and `score` says what that means."""
        facts = {**provenance.record(forest), "score": score}
        flags = [name for name in _MISSING_FLAGS if getattr(forest.missing, name)]
        return cls(call, forest.inputs, forest.output_names, facts | dict.fromkeys(flags, "true"))

    @classmethod
    def parse(cls, text: str) -> Self:
        with naming("koza's record in the file"):
            top = parse(text)
            names, types = top["variables"].names(), top["types"].text()
            if len(types) != len(names) or set(types) - set("FID"):
                raise KozaError("it does not give each variable a type")
            inputs = tuple(map(Variable, names, types))  # type: ignore[arg-type]
            return cls(top["call"].text(), inputs, top["outputs"].names(), top.texts("facts"))

    def text(self) -> str:
        """The text has no semicolon, at which MVAUtils splits a title."""
        entries = {
            "facts": self.facts,
            "call": self.call,
            "variables": [each.name for each in self.inputs],
            "types": "".join(each.type for each in self.inputs),
            "outputs": self.outputs,
        }
        return json.dumps(entries).replace(";", r"\u003b")

    def restore(self, forest: Forest, call: str) -> Forest:
        """Describe a forest as recorded. Under another call, its score means something else."""
        flags = {name: name in self.facts for name in _MISSING_FLAGS}
        forest = replace(
            forest,
            inputs=provenance.with_labels(self.inputs, self.facts),
            origin=provenance.recorded_origin(self.facts) or forest.origin,
            missing=replace(forest.missing, **flags),  # type: ignore[arg-type]
        )
        if call != self.call:
            return replace(forest, notes=(f"the file was written for {self.call}, not for {call}",))
        forest = provenance.restore(replace(forest, output_names=self.outputs), self.facts)
        if (score := self.facts.get("score", forest.score.text)) == forest.score.text:
            return forest
        return replace(forest, notes=(f"the file records its score as {score}",))

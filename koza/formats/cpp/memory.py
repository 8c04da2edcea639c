"""The values of a graph share one piece of memory, each for as long as it is needed."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(eq=False)
class Buffer:
    name: str
    type: str
    size: int  # numbers an event
    is_by_event: bool = True  # else each element has a row, with a place for each event of a block
    room: int = 0  # with its padding
    first_use: int = 0
    last_use: int = 0
    start: int = 0

    @property
    def end(self) -> int:
        return self.start + self.room

    def element(self, offset: str) -> str:
        """Spell one element of the event `e`."""
        if self.is_by_event:
            return f"{self.name}[{self.size} * e + {offset}]"
        return f"{self.name}[({offset}) * block + e]"


def place(buffers: Iterable[Buffer]) -> int:
    """Start each buffer in the first gap that is free in its time, and give the room for all."""
    live: list[Buffer] = []
    total = 0
    for buffer in buffers:
        live = [each for each in live if each.last_use >= buffer.first_use]
        for other in sorted(live, key=lambda each: each.start):
            if buffer.end > other.start:
                buffer.start = max(buffer.start, other.end)
        live.append(buffer)
        total = max(total, buffer.end)
    return total

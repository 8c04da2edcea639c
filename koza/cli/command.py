"""Every command reads its arguments by these rules."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from koza.errors import KozaError


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        args = _spelled_out(args)
        # Click would keep the last value and drop the others without a word.
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and count > 1:
                raise KozaError(
                    f"{' or '.join(option.opts)} is given {count} times, but takes one value; "
                    "give it once"
                )
        return super().parse_args(ctx, args)


def _spelled_out(args: list[str]) -> list[str]:
    """Let each `--...events` option take every path that follows it, as a shell's `*` gives."""
    words: list[str] = []
    option = ""
    for word in args:
        if word.startswith("-"):
            option = word.partition("=")[0]
        elif option.endswith("-events") and words[-1] != option:
            words.append(option)
        words.append(word)
    return words

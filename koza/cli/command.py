"""How every command reads its arguments."""

from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    """Lets each `--...events` option take every path that follows it, as a shell's `*` gives."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        option = ""
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option.endswith("-events") and spelled_out[-1] != option:
                spelled_out.append(option)
            spelled_out.append(word)
        return super().parse_args(ctx, spelled_out)

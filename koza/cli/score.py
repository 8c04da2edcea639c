"""`koza score`."""


def score() -> None:
    raise NotImplementedError

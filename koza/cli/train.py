"""`koza train`."""


def train() -> None:
    raise NotImplementedError

"""`koza demo`."""


def demo() -> None:
    raise NotImplementedError

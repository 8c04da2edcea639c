"""`koza validate`."""


def validate() -> None:
    raise NotImplementedError

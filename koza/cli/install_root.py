"""`koza install_root`."""


def install_root() -> None:
    raise NotImplementedError

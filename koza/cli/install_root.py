"""`koza install-root` provides ROOT for the native scorers."""


def install_root() -> None:
    """Install ROOT into your cache, so that the real TMVA::Reader checks TMVA files."""
    from koza.scorers import root

    program = root.install_root()
    print(f"koza uses ROOT {root.root_version(root.root_environment())}: {program}")

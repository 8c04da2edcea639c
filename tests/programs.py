"""Installs the programs that the tests need beside ROOT, from conda-forge into koza's cache.

programs.py tools FOLDER     puts clang++, firefox and geckodriver into the folder
programs.py python VERSION   prints the path of a Python of that version
"""

import shlex
import sys
from pathlib import Path

from koza.scorers import conda


def install_tools(folder):
    clang = conda.install("clang", ["clangxx", "compiler-rt"])
    firefox = conda.install("firefox", ["alsa-lib", "firefox", "geckodriver", "gtk3"])
    for name in ("clang++", "geckodriver", "firefox"):
        (folder / name).unlink(missing_ok=True)
    (folder / "clang++").symlink_to(clang / "bin" / "clang++")
    (folder / "geckodriver").symlink_to(firefox / "bin" / "geckodriver")
    # This is Mozilla's own build, which does not look for libraries in its environment.
    application = firefox / "bin" / "FirefoxApp"
    libraries = shlex.quote(f"{application}:{firefox / 'lib'}")
    program = shlex.quote(str(application / "firefox"))
    (folder / "firefox").write_text(
        f'#!/bin/sh\nexport LD_LIBRARY_PATH={libraries}\nexec {program} "$@"\n'
    )
    (folder / "firefox").chmod(0o755)


match sys.argv[1:]:
    case ["tools", folder]:
        install_tools(Path(folder))
    case ["python", version]:
        print(conda.install(f"python-{version}", [f"python={version}"]) / "bin" / "python")
    case _:
        sys.exit(__doc__)

"""Installs the programs that the tests need beside ROOT, from conda-forge into koza's cache.

programs.py tools FOLDER     links clang++, firefox and geckodriver into the folder
programs.py python VERSION   prints the path of a Python of that version
"""

import sys
from pathlib import Path

from koza.scorers import conda

TOOLS = {
    "clang": (["clangxx", "compiler-rt"], ["clang++"]),
    "firefox": (["firefox", "geckodriver", "gtk3"], ["firefox", "geckodriver"]),
}

match sys.argv[1:]:
    case ["tools", folder]:
        for name, (packages, programs) in TOOLS.items():
            prefix = conda.install(name, packages)
            for program in programs:
                link = Path(folder, program)
                link.unlink(missing_ok=True)
                link.symlink_to(prefix / "bin" / program)
    case ["python", version]:
        print(conda.install(f"python-{version}", [f"python={version}"]) / "bin" / "python")
    case _:
        sys.exit(__doc__)

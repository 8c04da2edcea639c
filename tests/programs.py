"""Installs the programs that the tests need beside ROOT, from conda-forge into koza's cache.

programs.py tools FOLDER     puts clang++, firefox, geckodriver, and compilers and QEMU for aarch64
                             into the folder
programs.py python VERSION   prints the path of a Python of that version
"""

import shlex
import sys
from pathlib import Path

from koza.scorers import conda

ARM = "aarch64-conda-linux-gnu"


def write_script(path, *command):
    """The script runs this command with its own arguments added."""
    path.unlink(missing_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)


def install_compilers(folder):
    clang = conda.install("clang", ["clangxx", "compiler-rt"]) / "bin" / "clang++"
    write_script(folder / "clang++", clang)
    arm = conda.install("aarch64", ["gxx_linux-aarch64", "qemu-execve-aarch64"])
    tools, system = arm / "bin", arm / ARM / "sysroot"
    static = "-static-libstdc++", "-static-libgcc"  # QEMU finds only the C library
    write_script(folder / "aarch64-g++", tools / f"{ARM}-g++", *static)
    cross = f"--target={ARM}", f"--sysroot={system}", f"--gcc-toolchain={arm}"
    linker = f"--ld-path={tools}/{ARM}-ld", *static
    write_script(folder / "aarch64-clang++", clang, "--no-default-config", *cross, *linker)
    write_script(folder / "qemu-aarch64", tools / "qemu-execve-aarch64", "-L", system)


def install_browser(folder):
    firefox = conda.install("firefox", ["alsa-lib", "firefox", "geckodriver", "gtk3"])
    write_script(folder / "geckodriver", firefox / "bin" / "geckodriver")
    # This is Mozilla's own build, which does not look for libraries in its environment.
    application = firefox / "bin" / "FirefoxApp"
    libraries = f"LD_LIBRARY_PATH={application}:{firefox / 'lib'}"
    write_script(folder / "firefox", "env", libraries, application / "firefox")


match sys.argv[1:]:
    case ["tools", folder]:
        install_compilers(Path(folder))
        install_browser(Path(folder))
    case ["python", version]:
        print(conda.install(f"python-{version}", [f"python={version}"]) / "bin" / "python")
    case _:
        sys.exit(__doc__)

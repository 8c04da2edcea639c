"""The programs that the tests install need nothing from the machine but its C library."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from koza.scorers import conda

GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|util)|ld-linux.*)\.so\.\d+")


def borrowed(files, library_path=""):
    """Return the lines of `ldd` about libraries that are neither in koza's cache nor glibc's."""
    assert files
    environment = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": library_path}
    ran = subprocess.run(["ldd", *files], env=environment, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    return {
        f"{name} => {place}"
        for name, place in re.findall(r"^\t(\S+) => (not found|.+(?= \(0x))", ran.stdout, re.M)
        if not GLIBC.fullmatch(Path(name).name)
        and not Path(place).resolve().is_relative_to(conda.cache_folder().resolve())
    }


def binaries(folder, *patterns):
    def is_binary(path):
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    found = {path.resolve() for pattern in patterns for path in folder.glob(pattern)}
    return sorted(path for path in found if path.is_file() and is_binary(path))


def test_root():
    # Where ROOT is on the PATH, koza installs none.
    prefix = conda.installed("root")
    assert prefix or shutil.which("root")
    if prefix:
        programs = ["bin/root*", "bin/*-g++", "bin/*-ld", "bin/*-as", "libexec/gcc/*/*/cc1plus"]
        libraries = ["Core", "Cling", "RIO", "Tree*", "TMVA", "ROOTDataFrame", "ROOTNTuple"]
        assert not borrowed(binaries(prefix, *programs, *(f"lib/lib{x}.so" for x in libraries)))


def test_clang():
    assert not borrowed(binaries(conda.installed("clang"), "bin/clang++", "bin/*-ld"))


def test_the_tools_for_arm():
    programs = ["bin/aarch64-*-g++", "bin/aarch64-*-ld", "libexec/gcc/aarch64*/*/cc1plus"]
    assert not borrowed(binaries(conda.installed("aarch64"), *programs))


def test_geckodriver():
    assert not borrowed(binaries(conda.installed("firefox"), "bin/geckodriver"))


def test_firefox_and_every_library_that_it_opens():
    *_, setting, program, _ = shlex.split(Path(shutil.which("firefox")).read_text(), True)
    files = binaries(Path(program).parent, "**/*")
    assert {"firefox", "libxul.so", "libmozgtk.so"} <= {path.name for path in files}
    assert not borrowed(files, setting.removeprefix("LD_LIBRARY_PATH="))
    # The launcher's path is what makes it so.
    assert any("libgtk-3" in line for line in borrowed([Path(program).with_name("libmozgtk.so")]))

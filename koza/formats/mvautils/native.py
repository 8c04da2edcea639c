"""The user's own build of MVAUtils scores a file, inside ROOT."""

from pathlib import Path

from koza.formats.mvautils.spec import Call
from koza.model import Scorer
from koza.scorers.driver import Library
from koza.scorers.root import Files, macro_scorer

MVAUTILS = Library(
    name="MVAUtils",
    home="Reconstruction/MVAUtils in ATLAS's Athena",
    variable="KOZA_MVAUTILS",
    include="include",
    header="MVAUtils/BDT.h",
    binaries=("lib/libMVAUtils.so",),
    driver=Path(__file__).with_name("mvautils_score.C"),
)


def library_scorer(path: Path, key: str, call: Call, variables: tuple[str, ...]) -> Scorer:
    folder, binary = MVAUTILS.require_build()
    files: Files = {
        "include": folder / MVAUTILS.include,
        "libMVAUtils.so": binary,
        "key": key,
        "member": call.member,
        "n_outputs": str(call.n_outputs),
    }
    return macro_scorer(MVAUTILS.driver, path, f"MVAUtils::BDT::{call.member}", files, variables)

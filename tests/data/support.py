from koza.data import column_types, read_events
from koza.scorers.process import run
from koza.scorers.root import root_environment

SUFFIXES = [".root", ".parquet", ".csv"]


def run_in_root(folder, body, declarations=""):
    """Run C++ in real ROOT, in a folder, and return what it prints."""
    (folder / "macro.C").write_text(f"{declarations}\nvoid macro() {{\n{body}\n}}\n")
    command = ["sh", "-c", 'cd "$0" && root -l -b -q macro.C', folder]
    return run(command, "ROOT", root_environment())


def as_lists(data, columns=None, **options):
    options.setdefault("text", column_types(data))
    return {name: values.tolist() for name, values in read_events(data, columns, **options).items()}

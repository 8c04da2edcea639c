"""These functions time whole processes, as they run once Python has cached their bytecode."""

import os
import subprocess
import sys
from typing import NamedTuple

# Measured from a small process of its own, since a child's peak starts from its parent's size.
_MEASURE = """
import os, resource, subprocess, sys, time
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-int(sys.argv[1]) :])
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[2:]], check=True, stdout=subprocess.DEVNULL)
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak resident size


def python(*arguments: object, cores: int = 1) -> Cost:
    """Run Python with these arguments, on so many cores and with as many threads."""
    environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), str(cores))
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-c", _MEASURE, str(cores), *map(str, arguments)]
    return Cost(*map(float, subprocess.check_output(command, env=environment).split()))


def least_costs(rivals: dict[str, list[object]], repeats: int) -> dict[str, Cost]:
    """Run each rival's arguments in turns, and keep its quickest run."""
    turns = [{name: python(*each) for name, each in rivals.items()} for _ in range(repeats)]
    return {name: min(turn[name] for turn in turns) for name in rivals}

"""Timing that alternates between the programs, so that transient load affects them equally."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

SPEAKRATE = str(Path(sys.executable).with_name("speakrate"))
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"), "1"
)


def time_alternatives(
    *alternatives: Callable[[], object],
    rounds: int = 3,
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """Each alternative's minimum time over `rounds` runs, in seconds."""
    minima = [float("inf")] * len(alternatives)
    for _ in range(rounds):
        for index, alternative in enumerate(alternatives):
            start = clock()
            alternative()
            minima[index] = min(minima[index], clock() - start)
    return minima


def get_cpu_seconds() -> float:
    """User and system time of this process and its finished children."""
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + usage.ru_utime + usage.ru_stime


def make_command(*arguments: object, cwd: Path | None = None) -> Callable[[], str]:
    def run_command() -> str:
        result = subprocess.run(list(map(str, arguments)), cwd=cwd, capture_output=True, text=True)
        if result.returncode:
            sys.exit(result.stderr[-2000:])
        return result.stdout

    return run_command


def measure_usage(arguments: Sequence[object], directory: Path | None = None) -> tuple[float, int]:
    """A command's CPU seconds, and the peak megabytes of its largest process."""
    # A child inherits its parent's peak memory, so a small intermediate process starts it.
    launcher = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(*resource.getrusage(resource.RUSAGE_CHILDREN)[:3])"
    )
    output = make_command(sys.executable, "-c", launcher, *arguments, cwd=directory)()
    user_seconds, system_seconds, peak_kilobytes = output.split()
    return float(user_seconds) + float(system_seconds), int(peak_kilobytes) >> 10


@contextmanager
def pin_to_one_core() -> Iterator[None]:
    """Restrict this process and its children to one core. Praat would otherwise use threads."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def print_ratios(task: str, peer_seconds: float, seconds: float) -> None:
    ratio = peer_seconds / seconds
    print(f"{task:68} {peer_seconds:8.3f} s {seconds:8.3f} s {ratio:6.2f}x", flush=True)

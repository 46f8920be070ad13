"""Times commands side by side, for bench/link and its parts."""

import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CUWELD = os.environ.get("CUWELD", str(ROOT / "build/cuweld"))
NVCC = os.environ.get("NVCC") or shutil.which("nvcc") or str(ROOT / ".cuda/bin/nvcc")
Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    mebibytes: float  # The peak of the largest process that the command ran.


def cost(command: Command, folder: Path | None = None) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE)
    complaints = child.stderr.read() if child.stderr else b""
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed: {complaints.decode(errors='replace')}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def in_turns(rounds: int, *trials: Callable[[], Cost]) -> list[Cost]:
    """The median of each trial. A trial feels the one before it, so each round but the first has a new order."""
    columns: list[list[Cost]] = [[] for _ in trials]
    order, chance = list(range(len(trials))), random.Random(0)
    for _ in range(rounds):
        for index in order:
            columns[index].append(trials[index]())
        chance.shuffle(order)
    return [
        Cost(statistics.median(c.seconds for c in column), statistics.median(c.mebibytes for c in column))
        for column in columns
    ]


def passes(command: Command, folder: Path | None = None) -> dict[str, float]:
    """Milliseconds by pass, and the peak memory of cuweld itself in MiB."""
    report = subprocess.run(
        [CUWELD, "link", "--timings", *command], cwd=folder, check=True, capture_output=True, text=True
    )
    rows = (line.split(maxsplit=2) for line in report.stderr.splitlines())
    return {row[2]: float(row[0]) for row in rows if len(row) == 3 and row[1] in ("ms", "MiB")}


def show_passes(title: str, found: dict[str, float]) -> None:
    print(f"  {title}: " + ", ".join(f"{name} {value:.0f}" for name, value in found.items() if value >= 0.5))


def with_empty_cache(command: Command, folder: Path | None = None) -> Cost:
    shutil.rmtree(os.environ["CUWELD_CACHE_DIR"], ignore_errors=True)
    return cost([CUWELD, "link", *command], folder)

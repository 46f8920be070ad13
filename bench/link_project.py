"""Replays the links of one target of a finished Ninja or Make build. The build's own files stay as they are."""

import os
import shlex
import subprocess
from pathlib import Path

from link_commands import Step, links_of
from link_measure import CUWELD, Cost, cost, in_turns, passes, show_passes, with_empty_cache


def nvlink_memory(work: Path, step: Step) -> float:
    """The peak of nvlink alone, which nvcc's other steps would hide."""
    report = subprocess.run([*step.words, "--dryrun"], cwd=step.folder, env=os.environ | {"TMPDIR": str(work)},
                            check=True, capture_output=True, text=True).stderr
    path = next(line for line in report.splitlines() if line.startswith("#$ PATH="))[3:]
    # With --threads, each line ends with a redirection.
    lines = [shlex.split(line[3:].split(" > ")[0]) for line in report.splitlines() if line.startswith("#$ nvlink ")]
    return max(cost(["env", path, *words], step.folder).mebibytes for words in lines)


def replay(work: Path, build: Path, target: str, rounds: int, host_flags: list[str]) -> None:
    device, host = links_of(build, target)

    def redirected(step: Step, side: str) -> list[str]:
        moved = {host.output: work / side} | ({device.output: work / f"{side}.o"} if device else {})
        return step.redirected(moved, work / f"{side}.extra") + host_flags * (step is host)

    def stock(step: Step | None) -> Cost:
        return cost(redirected(step, "stock"), step.folder) if step else Cost(0, 0)

    def ours(step: Step | None) -> Cost:
        if step is host and device:
            return cost([CUWELD, "link", *redirected(host, "cuweld")], host.folder)
        return with_empty_cache(redirected(step, "cuweld"), step.folder) if step else Cost(0, 0)

    costs = in_turns(rounds, lambda: stock(device), lambda: stock(host), lambda: ours(device), lambda: ours(host))
    stock_device, stock_host, our_device, our_host = (c.seconds for c in costs)
    whole, stock_whole = our_device + our_host, stock_device + stock_host
    print(f"{target} {' '.join(host_flags)}")
    if device:
        print(f"  device link: stock {stock_device:.3f} s, cuweld {our_device:.3f} s, "
              f"{stock_device / our_device:.1f} times as fast")
        print(f"  host link:   stock {stock_host:.3f} s, cuweld {our_host:.3f} s, "
              f"{our_host / stock_host:.2f} times as long")
    print(f"  whole:       stock {stock_whole:.3f} s, cuweld {whole:.3f} s, {stock_whole / whole:.1f} times as fast"
          + (f", {whole / stock_host:.2f} times the bare host link" if device else ""))
    if any(path.is_file() for path in Path(os.environ["CUWELD_CACHE_DIR"]).rglob("*")):
        again = [CUWELD, "link", *redirected(device or host, "cuweld")]
        warm, = in_turns(rounds, lambda: cost(again, (device or host).folder))
        print(f"  with nvlink's results in the cache, the {'device ' * bool(device)}link takes {warm.seconds:.3f} s")
    peak = 0.0
    for title, step in ("device link", device), ("host link", host):
        if step:
            found = passes(["--no-cache", *redirected(step, "cuweld")], step.folder)
            peak = max(peak, found["peak memory"])
            show_passes(title, found)
    others = (f"nvlink {nvlink_memory(work, device):.0f} MiB, host linker" if device else "stock")
    # mold would leave the work to a child that nobody waits for.
    linker = cost(redirected(host, "stock") + ["-Wl,--no-fork"] * ("-fuse-ld=mold" in host_flags), host.folder)
    print(f"  peak memory: {others} {linker.mebibytes:.0f} MiB, cuweld itself {peak:.0f} MiB")
    for title, suffix in [("link object", ".o")] * bool(device) + [("output", "")]:
        theirs, own = ((work / f"{side}{suffix}").stat().st_size for side in ("stock", "cuweld"))
        print(f"  {title}: stock {theirs} bytes, cuweld {own}, {own / theirs:.2f} times as large")

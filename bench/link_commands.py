"""Finds the link commands of one target of a Ninja or Make build."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

LITERAL = r"""'[^']*'|\\."""
QUOTED = rf"""{LITERAL}|"(?:\\.|[^"\\])*\""""
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|(?!(?<!\S)#).)*")
# Up to the next ; or && that is not quoted.
COMMAND = re.compile(rf"(?:{QUOTED}|[^;&]|&(?!&)(?<!&&))+")
DRIVER = re.compile(r"(cc|\+\+|cxx|clang|flang|fortran|f90|fort|icp?x|ifx|nvc|wrapper|\bld(\.\w+)?)(-[\d.]+)?$", re.I)
# What else a linker may write, and the name of that file, in words that are joined by NULs.
SIDE_OUTPUT = re.compile(r"([,\0]--?(?:Map|dependency-file)(?:[=,]|\0-Xlinker\0|\0-Wl,|\0))[^,\0]+")


@dataclass
class Step:
    folder: Path
    words: list[str]
    text: str

    @property
    def output(self) -> Path:
        return self.path(self.words[self.words.index("-o") + 1])

    def path(self, word: str) -> Path:
        return (self.folder / word).resolve()

    def redirected(self, moved: dict[Path, Path], side_output: Path) -> list[str]:
        """Its words, with each file of `moved` in its new place."""
        names = {path.name for path in moved}
        words = (str(moved.get(self.path(word), word)) if Path(word).name in names else word for word in self.words)
        return SIDE_OUTPUT.sub(lambda found: f"{found[1]}{side_output}", "\0".join(words)).split("\0")

    def check(self) -> None:
        bare = re.sub(rf"""{LITERAL}|"[^"$`]*\"""", "", self.text)
        if re.search(r"[$`*|<>]", bare) or re.match(r"\s*\w+=", bare):
            raise SystemExit(f"this link needs a shell, so it cannot be replayed: {self.text.strip()}")
        for word in self.words:
            if word.startswith("@") and not self.path(word[1:]).exists():
                raise SystemExit(f"{word[1:]} is gone: link the target again with `ninja -d keeprsp`")


def is_link(words: list[str]) -> bool:
    tools = takewhile(lambda word: not word.startswith("-"), words[:3])  # A launcher may come first.
    return ("-o" in words[:-1] and words[0] != "echo" and any(map(DRIVER.search, tools))
            and not {"-c", "-dc", "-E", "-S", "-M", "-MM"} & set(words))


def steps_in(text: str, folder: Path) -> Iterator[Step]:
    folders = [folder]
    for line in text.replace("\\\n", " ").splitlines():
        if moves := re.match(r"\S*make(?:\[\d+\])?: (Entering|Leaving) directory .(.*).$", line):
            folders = [*folders, Path(moves[2])] if moves[1] == "Entering" else folders[:-1]
            continue
        here = folders[-1]
        for command in COMMAND.findall(BEFORE_COMMENT.findall(line)[0]):
            words = shlex.split(command) if re.search(r" -o |^\s*cd |link_script", command) else []
            if words[:1] == ["cd"]:
                here = here / words[-1]
            elif "cmake_link_script" in words:
                yield from steps_in((here / words[words.index("cmake_link_script") + 1]).read_text(), here)
            elif is_link(words):
                is_launched = Path(words[0]).name == "cuweld" and words[1] == "link"
                yield Step(here, words[2:] if is_launched else words, command)


def links_of(build: Path, target: str) -> tuple[Step | None, Step]:
    """The target's device link, if that is a step of its own, and its last link."""
    ask = ["ninja", "-t", "commands"]
    if not (build / "build.ninja").exists():
        ask = ["make", "-n", "-B", "-w", "-o", "Makefile", "-o", "cmake_check_build_system"]
    listing = subprocess.run([*ask, target], cwd=build, env=os.environ | {"LC_ALL": "C"},
                             stdout=subprocess.PIPE, text=True, check=False)
    steps = list(steps_in(listing.stdout, build))
    if listing.returncode or not steps:
        raise SystemExit(f"{build} has no link command for {target}")
    host, device = steps[-1], None
    inputs = {host.path(word) for word in host.words if word.endswith(".o")}
    for step in reversed(steps[:-1]):
        if not {"-dlink", "--device-link"} & set(step.words):
            continue
        if not device and step.output in inputs:
            device = step
        else:
            print(f"left out: the device link of {step.output}; only one that the last link names is replayed")
    for step in filter(None, (device, host)):
        step.check()
    return device, host

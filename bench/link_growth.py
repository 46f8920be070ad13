"""Links that grow in one direction each. Modules are copies of one object, with other names patched in."""

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from link_measure import CUWELD, NVCC, Command, cost, in_turns, passes

# Each stands for a number of the same length.
OWN, NEXT = b"QQQQQQ", b"ZZZZZZ"
DEVICE_CALL = """extern "C" __device__ int deviceZZZZZZ(int);
extern "C" __device__ int deviceQQQQQQ(int x) { return deviceZZZZZZ(x) + 1; }
"""
HOST_CALL = """extern "C" __global__ void kernelQQQQQQ(int *x) { *x = 1; }
extern "C" void hostZZZZZZ();
extern "C" void hostQQQQQQ() { kernelQQQQQQ<<<1, 1>>>(0); hostZZZZZZ(); }
"""
ENDS = """extern "C" __device__ int device000000(int);
extern "C" __device__ int device999999(int x) { return x; }
extern "C" void host000000();
extern "C" void host999999() {}
#ifdef DEVICE
__global__ void start(int *x) { *x = device000000(*x); }
int main() { start<<<1, 1>>>(0); }
#else
int main() { host000000(); }
#endif
"""


def compiled(work: Path, name: str, text: str, *flags: str) -> Path:
    if not (work / f"{name}.o").exists():
        (work / f"{name}.cu").write_text(text)
        subprocess.run([NVCC, "-gencode=arch=compute_90,code=sm_90", "-dc", "-w", "-no-compress", "-Xcompiler=-fPIC",
                        *flags, f"{name}.cu"], cwd=work, check=True)
    return work / f"{name}.o"


def chain(work: Path, text: str, count: int) -> list[Path]:
    """Each calls the next."""
    name = "device" if text is DEVICE_CALL else "host"
    template = compiled(work, f"{name}{OWN.decode()}", text).read_bytes()
    paths = [work / f"{name}-{count}-{i}.o" for i in range(count)]
    for i, path in enumerate(paths):
        callee = i + 1 if i + 1 < count else 999999
        path.write_bytes(template.replace(OWN, b"%06d" % i).replace(NEXT, b"%06d" % callee))
    return paths


def archive(work: Path, members: list[Path]) -> Path:
    path = work / f"{members[0].stem}.a"
    path.unlink(missing_ok=True)
    subprocess.run(["ar", "qc", path, *members], check=True)
    return path


def device_chain(work: Path, count: int) -> Command:
    return [compiled(work, "device-main", ENDS, "-DDEVICE"), archive(work, chain(work, DEVICE_CALL, count)[::-1])]


def host_chain(work: Path, count: int) -> Command:
    return [compiled(work, "host-main", ENDS), archive(work, chain(work, HOST_CALL, count)[::-1])]


def objects(work: Path, count: int) -> Command:
    return [compiled(work, "host-main", ENDS), *chain(work, HOST_CALL, count)]


def libraries(work: Path, count: int) -> Command:
    paths = chain(work, HOST_CALL, count // 10)
    for path in paths:
        if not path.with_suffix(".so").exists():
            cost([CUWELD, "link", "g++", "-shared", path, "-o", path.with_suffix(".so")])
    return [compiled(work, "host-main", ENDS), *(path.with_suffix(".so") for path in paths)]


def tables(work: Path, count: int) -> Command:
    text = "".join(f"__device__ const int table{i}[2] = {{{i}, 1}};\n" for i in range(count))
    text += f"__device__ const int *every[] = {{{', '.join(f'table{i}' for i in range(count))}}};\n"
    text += "__global__ void pick(int *x) { *x = every[*x][0]; }\nint main() { pick<<<1, 1>>>(0); }\n"
    return [compiled(work, f"tables-{count}", text)]


def long_names(work: Path, count: int) -> Command:
    names = [f"kernel{i}{'x' * count}" for i in range(20)]
    text = "".join(f"__global__ void {name}(int *x) {{ *x = 1; }}\n" for name in names)
    text += f"int main() {{ {''.join(f'{name}<<<1, 1>>>(0);' for name in names)} }}\n"
    return [compiled(work, f"names-{count}", text)]


def launches(work: Path, count: int) -> Command:
    text = "struct View { int *data; int size; };\n__global__ void fill(View v) { *v.data = v.size; }\n"
    text += f"int main() {{ {''.join(f'fill<<<1, 1>>>(View{{0, {i}}});' for i in range(count))} }}\n"
    return [compiled(work, f"launches-{count}", text)]


def shared_kernels(work: Path, count: int) -> Command:
    text = "template <int N> __global__ void fill(int *x) { *x = N; }\n"
    text += f"inline void use() {{ {''.join(f'fill<{i}><<<1, 1>>>(0);' for i in range(count))} }}\n"
    return [compiled(work, f"kernels-{count}-first", text + "int main() { use(); }\n"),
            compiled(work, f"kernels-{count}-second", text + "void other() { use(); }\n")]


def shared_variables(work: Path, count: int) -> Command:
    text = "".join(f"static __device__ int value{i};\n" for i in range(count))
    text += "static inline void use() { int zero = 0;\n#ifdef SETS\n"
    text += "".join(f"cudaMemcpyToSymbol(value{i}, &zero, 4);" for i in range(count)) + "\n#endif\n}\n"
    return [compiled(work, f"variables-{count}-first", text + "int main() { use(); }\n", "-DSETS"),
            compiled(work, f"variables-{count}-second", text)]


WORKLOADS: dict[str, Callable[[Path, int], Command]] = {
    "objects": objects,
    "archive members in a chain of device calls": device_chain,
    "archive members in a chain of host calls": host_chain,
    "shared libraries (a tenth as many)": libraries,
    "constant tables in one file": tables,
    "launches in one function": launches,
    "kernel templates in two files": shared_kernels,
    "static device variables in two files": shared_variables,
    "letters in a kernel's name": long_names,
}


def grow(work: Path, rounds: int, small: int, host_flags: list[str]) -> None:
    work.mkdir(parents=True, exist_ok=True)
    for title, inputs_of in WORKLOADS.items():
        commands = [["--no-cache", "g++", *host_flags, *inputs_of(work, count), "-o", work / "grown"]
                    for count in (small, 10 * small)]
        few, many = in_turns(rounds, *(partial(cost, [CUWELD, "link", *command]) for command in commands))
        own = [found["total"] - found["host link"] for found in map(passes, commands)]
        print(f"{small} and {10 * small} {title}: {few.seconds:.2f} and {many.seconds:.2f} s, "
              f"{many.seconds / few.seconds:.1f} times; {few.mebibytes:.0f} and {many.mebibytes:.0f} MiB; "
              f"{own[0]:.0f} and {own[1]:.0f} ms without the host linker", flush=True)

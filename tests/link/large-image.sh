#!/usr/bin/env bash
# An image that is compressed in parts reads back as nvlink's, and threads change no byte of it.
. "$(dirname "$0")/../support/scenario.sh"

cuobjdump=$(command -v cuobjdump || echo "$TOOLS/cuobjdump")
need "$cuobjdump"

# With -lineinfo, the image holds each module's PTX. A long name makes that long at little cost.
for file in 1 2 3 4; do
    name=$(printf "tally${file}_%.0s" {1..300})
    {
        echo "__device__ int $name;"
        echo "__global__ void count$file() {"
        for _ in {1..700}; do echo "asm volatile(\"red.global.add.u32 [$name], 1;\");"; done
        echo "}"
    } >"count$file.cu"
    compile -dc -lineinfo -w "count$file.cu"
done
cat >main.cu <<'END'
#include <stdio.h>
__global__ void count4();
int main() {
    count4<<<1, 1>>>();
    puts(cudaDeviceSynchronize() ? "failed" : "ok");
}
END
compile -dc main.cu
ar rcs libcount.a count?.o

dlink=("$NVCC" -arch="$ARCH" -dlink main.o libcount.a)
cuweld link -j 1 "${dlink[@]}" -o one.o
cuweld link -j 5 "${dlink[@]}" -o five.o
cmp one.o five.o
cuweld link --device-linker both "${dlink[@]}" -o both.o
for side in five both; do
    "$cuobjdump" -xelf all $side.o
    readelf -x ".text._Z6count4v" $side.*.cubin >$side.code 2>/dev/null
    strings -n 2000 $side.*.cubin | sort >$side.text
done
(($(stat -c %s five.*.cubin) > 5 << 20))
test -s five.code
test -s five.text
cmp five.code both.code
cmp five.text both.text

for jobs in 1 5; do
    clear_report
    cuweld link -j $jobs g++ main.o five.o libcount.a "${STATIC_RUNTIME[@]}" -o app
    not_reported stale-device-link
    runs_ok ./app
done
# The modules are hashed beside the search of the archive, and a change is seen all the same.
sed -i 's/, 1;/, 2;/' count2.cu
compile -dc -lineinfo -w count2.cu
ar rcs libcount.a count2.o
for jobs in 1 5; do
    clear_report
    cuweld link -j $jobs g++ main.o five.o libcount.a "${STATIC_RUNTIME[@]}" -o app
    reported stale-device-link count2
    runs_ok ./app
done

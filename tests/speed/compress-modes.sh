#!/usr/bin/env bash
# Each --compress-mode gives nvcc's format, and an image as small as nvcc's.
. "$(dirname "$0")/../support/parts.sh"

is_like_stock() {
    local line=("$NVCC" -arch="$ARCH" "$@" -dlink nested.o) side
    "${line[@]}" -o stock.o
    cuweld link "${line[@]}" -o ours.o
    for side in stock ours; do objcopy -O binary -j .nv_fatbin $side.o $side.fatbin; done
    cmp -i 56 -n 8 stock.fatbin ours.fatbin || fail "with '$*', the image's flags differ"
    # Our libzstd may be older than nvcc's, and a little worse at the same level.
    (($(wc -c <ours.fatbin) <= $(wc -c <stock.fatbin) * 102 / 100)) || fail "with '$*': $(wc -c ./*.fatbin)"
    links_app g++ main.o nested.o ours.o
}

all=-Xfatbin=-compress-all

# It brings in the device runtime, which is real code.
part nested
main_expecting run_nested=42
is_like_stock $all
is_like_stock $all -Xfatbin=-compress=false,-compress=true
if ((CUDA_RELEASE >= 1208)); then
    for mode in speed balance size none; do
        is_like_stock $all --compress-mode=$mode
        # The cache keeps the modes apart.
        CUWELD_DEVICE_LINKER=nvlink is_like_stock $all --compress-mode=$mode
    done
    is_like_stock --compress-mode=size
    is_like_stock --compress-mode=size -no-compress
fi

use_cuda_12
part nested
is_like_stock $all
# nvcc leaves this image as it is, so every driver has to read ours.
for mode in default balance; do
    links_app "$NVCC" -arch="$ARCH" -Xfatbin=--compress-mode=$mode main.o nested.o
    cuweld inspect images app >stored
    contains stored lz4
    lacks stored zstd
done
part -G nested
is_like_stock -G

// Writes fatbins that hold finished cubins.
#include "format/fatbin.h"
#include "format/fatbin_layout.h"

#include "format/lz4_block.h"
#include "format/zstd_frame.h"

#include <lz4.h>
#include <zstd.h>

// nvcc uses LZ4 HC at level 2 or 3, and zstd at level 5, or 19 for --compress-mode=size.
enum { LZ4_LEVEL = 4, QUICK_ZSTD_LEVEL = 3, TIGHT_ZSTD_LEVEL = 19, NVCC_PACKS_FROM = 10000000 };

// A small image has to pay for our start-up code and stamp. A large one has far repeats, and we
// look back further than nvcc. That makes up for the quick level, which takes a third of the time.
static int zstd_level(size_t size) {
    return size < NVCC_PACKS_FROM ? 6 : size < (64 << 20) ? 5 : QUICK_ZSTD_LEVEL;
}

static bool nvcc_packs(const FatbinCubin *image, size_t size) {
    return image->compression.effort != EFFORT_USUAL || image->debug || size >= NVCC_PACKS_FROM;
}

// Where nvcc would not pack at all, the quickest way beats it, unless there is little to gain.
// nvlink's image may be somewhat larger than ours.
static bool may_hurry(const FatbinCubin *image, size_t size) {
    return size > (64 << 10) && !nvcc_packs(image, size + size / 4);
}

static ImagePacking packing_of(const FatbinCubin *image) {
    Compression asked = image->compression;
    bool needs_new_driver = asked.packing == PACKED_ZSTD && asked.drivers_may_lack_zstd;
    return needs_new_driver && !nvcc_packs(image, rope_size(image->cubin)) ? PACKED_LZ4
                                                                           : asked.packing;
}

static Rope lz4_quickly(Arena *arena, Rope contents) {
    Bytes whole = rope_join(arena, contents);
    char *out = arena_alloc(arena, whole.size, 1);
    int size =
        LZ4_compress_default((const char *)whole.data, out, (int)whole.size, (int)whole.size);
    Rope packed = {0};
    vec_push(arena, &packed, {(uint8_t *)out, (size_t)size});
    return packed;
}

// On one thread, since each part would cost some bytes.
static Rope zstd_tightly(Arena *arena, Rope contents) {
    Arena scratch = {0};
    Bytes whole = rope_join(&scratch, contents);
    uint8_t *out = arena_alloc(arena, whole.size, 1);
    size_t size = ZSTD_compress(out, whole.size, whole.data, whole.size, TIGHT_ZSTD_LEVEL);
    arena_free(&scratch);
    Rope packed = {0};
    vec_push(arena, &packed, {out, ZSTD_isError(size) ? 0 : size});
    return packed;
}

// Empty if it cannot be packed. What does not shrink stays as it is.
static Rope compress(Arena *arena, const FatbinCubin *image, unsigned threads) {
    size_t size = rope_size(image->cubin);
    Rope packed = {0};
    bool hurries = may_hurry(image, size);
    if (packing_of(image) == PACKED_LZ4)
        packed = hurries ? lz4_quickly(arena, image->cubin)
                         : lz4_block(arena, image->cubin, LZ4_LEVEL, threads);
    else if (packing_of(image) == PACKED_ZSTD)
        packed = image->compression.effort == EFFORT_TIGHT
                     ? zstd_tightly(arena, image->cubin)
                     : zstd_frame(arena, image->cubin,
                                  hurries ? QUICK_ZSTD_LEVEL : zstd_level(size), threads);
    return rope_size(packed) < size && rope_size(packed) <= UINT32_MAX ? packed : (Rope){0};
}

static EntryHeader header_of(const FatbinCubin *image, size_t packed_size) {
    EntryHeader header = {
        .kind = IMAGE_CUBIN,
        .marker = ENTRY_MARKER,
        .minor = image->abi,
        .major = 1,
        .sm = image->arch.number,
        .flags = FLAG_ALWAYS | (image->debug ? FLAG_DEBUG : 0),
    };
    if (image->arch.suffix)
        header.flags |= image->arch.suffix == 'a' ? FLAG_ARCH_SPECIFIC : FLAG_FAMILY;
    if (packed_size) {
        header.flags |= packing_of(image) == PACKED_ZSTD ? FLAG_ZSTD : FLAG_LZ4;
        header.packed_size = (uint32_t)packed_size;
        header.unpacked_size = rope_size(image->cubin);
    }
    return header;
}

Rope fatbin_entry(Arena *arena, const FatbinCubin *image, unsigned threads) {
    Rope packed = compress(arena, image, threads),
         payload = rope_size(packed) ? packed : image->cubin;
    EntryHeader header = header_of(image, rope_size(packed));
    Buffer entry = {.arena = arena};
    buffer_add(&entry, NULL, sizeof header);
    if (image->arch.number >= 100) {
        header.flags |= FLAG_SM100_CUBIN;
        header.options_at = sizeof header;
        buffer_add_uint(&entry, sizeof header + 8, 4);
        buffer_add_uint(&entry, image->compatibility.size, 4);
        buffer_add_uint(&entry, 0, 1);
        buffer_add(&entry, image->compatibility.data, image->compatibility.size);
    }
    header.header_size = (uint32_t)buffer_align(&entry, 8);
    header.stored_size = (rope_size(payload) + 7) / 8 * 8;
    memcpy(entry.data, &header, sizeof header);
    Rope whole = {0};
    vec_push(arena, &whole, buffer_bytes(&entry));
    vec_append(arena, &whole, payload);
    rope_align(arena, &whole, 8);
    return whole;
}

Rope fatbin_write(Arena *arena, Rope entries) {
    Rope container = {0};
    Buffer head = {.arena = arena};
    buffer_add_uint(&head, FATBIN_MAGIC, 4);
    buffer_add_uint(&head, 1, 2);
    buffer_add_uint(&head, FATBIN_HEADER_SIZE, 2);
    buffer_add_uint(&head, rope_size(entries), 8);
    vec_push(arena, &container, buffer_bytes(&head));
    vec_append(arena, &container, entries);
    return container;
}

#include "../support/unit.h"

#include "nvidia/gpus.h"

#include <lz4.h>
#include <zstd.h>

enum { LZ4 = 0x2000, ZSTD = 0x8000, OBFUSCATED = 0x10000, SPECIFIC = 0x100000, FAMILY = 0x200000 };
enum { STORED_SIZE_AT = 16 + 0x08, UNPACKED_SIZE_AT = 16 + 0x38 };

static const char PAYLOAD[64] = "again and again and again and again and again and again";

typedef struct {
    ImageKind kind;
    unsigned sm;
    uint64_t flags;
} Entry;

// Written field by field from docs/formats.md, so that it does not share a mistake with the reader.
static void add_entry(Buffer *out, Entry entry) {
    char packed[256] = {0};
    size_t size = 0;
    if (entry.flags & ZSTD)
        size = ZSTD_compress(packed, sizeof packed, PAYLOAD, sizeof PAYLOAD, 1);
    else if (entry.flags & LZ4)
        size = (size_t)LZ4_compress_default(PAYLOAD, packed, sizeof PAYLOAD, sizeof packed);
    size_t stored = size ? (size + 7) / 8 * 8 : sizeof PAYLOAD;
    const uint64_t fields[][2] = {{entry.kind, 2}, {0x0101, 2},
                                  {72, 4},         {stored, 8},
                                  {size, 4},       {0, 4},
                                  {8, 2},          {1, 2},
                                  {entry.sm, 4},   {64, 4},
                                  {4, 4},          {entry.flags | 0x11, 8},
                                  {0, 8},          {size ? sizeof PAYLOAD : 0, 8}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_add_uint(out, fields[i][0], fields[i][1]);
    buffer_add(out, "a.cu\0\0\0", 8);
    buffer_add(out, size ? packed : PAYLOAD, stored);
}

static Bytes container(const Entry *entries, size_t count) {
    Buffer body = {.arena = arena}, out = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        add_entry(&body, entries[i]);
    buffer_add(&out, "\x50\xed\x55\xba\1\0\x10\0", 8);
    buffer_add_uint(&out, body.size, 8);
    buffer_add(&out, body.data, body.size);
    return buffer_bytes(&out);
}

static Bytes sample(void) {
    static const Entry entries[] = {{IMAGE_CUBIN, 80, 0},
                                    {IMAGE_CUBIN, 90, LZ4 | SPECIFIC},
                                    {IMAGE_CUBIN, 100, ZSTD | FAMILY},
                                    {IMAGE_PTX, 80, ZSTD}};
    return container(entries, COUNT_OF(entries));
}

static Fatbin read_sound(Bytes bytes) {
    Fatbin fatbin;
    assert_true(fatbin_read(arena, bytes, &fatbin, &error));
    return fatbin;
}

static bool read_all(Arena *scratch, Bytes bytes) {
    Fatbin fatbin;
    assert_true(fatbin_salvage(scratch, bytes).bytes.size <= bytes.size);
    assert_true(fatbin_find(bytes, 0, bytes.size) <= bytes.size);
    if (!fatbin_read(scratch, bytes, &fatbin, &error))
        return false;
    vec_each (image, fatbin.images)
        if (!fatbin_unpack(scratch, image, &(Bytes){0}, &error))
            return false;
    return true;
}

static void unpacks_plain_lz4_and_zstd(void **state) {
    (void)state;
    Fatbin fatbin = read_sound(sample());
    assert_string_equal(archs_text(arena, fatbin_archs(arena, &fatbin)), "sm_80, sm_90a, sm_100f");
    assert_int_equal(fatbin.images.count, 4);
    FatbinRoom room = {0};
    vec_each (image, fatbin.images) {
        Bytes fresh, reused, wanted = {(const uint8_t *)PAYLOAD, sizeof PAYLOAD};
        assert_true(fatbin_unpack(arena, image, &fresh, &error));
        assert_true(fatbin_unpack_in(&room, image, &reused, &error));
        assert_true(bytes_equal(fresh, wanted) && bytes_equal(reused, wanted));
        assert_true(bytes_equal(image->identifier, bytes_of_text("a.cu")));
    }
    arena_free(&room.arena);
    assert_int_equal(read_sound(container(NULL, 0)).images.count, 0);
}

static void chooses_machine_code_before_ptx(void **state) {
    (void)state;
    Fatbin fatbin = read_sound(sample());
    const unsigned gpus[] = {86, 90, 103, 120};
    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        assert_ptr_equal(fatbin_image_for(&fatbin, (Arch){gpus[i], 0}), &fatbin.images.items[i]);
    assert_null(fatbin_image_for(&fatbin, (Arch){75, 0}));
}

static void reads_back_what_it_writes(void **state) {
    (void)state;
    static const uint8_t sparse[1001] = {1, 2, [1000] = 3};
    Bytes cubin = {sparse, sizeof sparse};
    const FatbinCubin cubins[] = {
        {.arch = {90, 'a'}, .cubin = rope_of(&cubin), .abi = 7, .debug = true},
        {.arch = {100, 'f'},
         .cubin = rope_of(&cubin),
         .abi = 8,
         .compression = {PACKED_LZ4},
         .compatibility = bytes_of_text("abcd")},
        {.arch = {80, 0}, .cubin = rope_of(&cubin), .abi = 8, .compression = {PACKED_ZSTD}},
        {.arch = {86, 0},
         .cubin = rope_of(&cubin),
         .abi = 8,
         .compression = {PACKED_ZSTD, EFFORT_TIGHT}}};
    Rope entries = {0};
    for (size_t i = 0; i < COUNT_OF(cubins); i++) {
        Rope entry = fatbin_entry(arena, &cubins[i], 1);
        vec_append(arena, &entries, entry);
    }
    Buffer out = {.arena = arena};
    Bytes written = rope_join(out.arena, fatbin_write(out.arena, entries));
    buffer_add(&out, written.data, written.size);
    Fatbin fatbin = read_sound(buffer_bytes(&out));
    assert_int_equal(fatbin.bytes.size, out.size);
    assert_int_equal(fatbin.images.count, COUNT_OF(cubins));
    for (size_t i = 0; i < COUNT_OF(cubins); i++) {
        const FatbinImage *image = &fatbin.images.items[i];
        Bytes contents;
        assert_true(fatbin_unpack(arena, image, &contents, &error));
        assert_true(bytes_equal(bytes_slice(contents, 0, cubin.size), cubin));
        assert_true(arch_equal(image->arch, cubins[i].arch) && image->debug == cubins[i].debug);
        assert_int_equal(image->minor, cubins[i].abi);
        assert_int_equal(image->packing, cubins[i].compression.packing);
        assert_int_equal(image->entry_size % 8, 0);
    }
}

static void names_what_is_wrong(void **state) {
    (void)state;
    Bytes lz4 = container(&(Entry){IMAGE_PTX, 80, LZ4}, 1);
    Bytes zstd = container(&(Entry){IMAGE_PTX, 80, ZSTD}, 1);
    const struct {
        Bytes bytes;
        const char *reason;
    } cases[] = {
        {patched(lz4, 6, 24, 2), "header of its device code"},
        {bytes_slice(lz4, 0, lz4.size - 1), "cut short"},
        {patched(lz4, STORED_SIZE_AT, UINT64_MAX, 8), "image 1 of its device code"},
        {patched(lz4, UNPACKED_SIZE_AT, 1 << 30, 8), "does not decompress"},
        {patched(lz4, UNPACKED_SIZE_AT, sizeof PAYLOAD + 1, 8), "does not decompress"},
        {patched(zstd, UNPACKED_SIZE_AT, 1 << 30, 8), "does not decompress"},
        {patched(zstd, UNPACKED_SIZE_AT, UINT64_MAX, 8), "the limit is"},
        {container(&(Entry){IMAGE_LTO, 80, LZ4 | OBFUSCATED}, 1), "obfuscated"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(read_all(arena, cases[i].bytes));
        assert_contains(error.message, cases[i].reason);
    }
}

static void salvages_the_whole_images(void **state) {
    (void)state;
    Bytes bytes = sample();
    Fatbin rest = fatbin_salvage(arena, patched(bytes, STORED_SIZE_AT, UINT64_MAX, 8));
    assert_int_equal(rest.images.count, 3);
    assert_int_equal(rest.images.items[0].arch.number, 90);
    assert_int_equal(fatbin_salvage(arena, bytes_slice(bytes, 0, bytes.size - 1)).images.count, 3);

    // With a size that is too large, it stops at the next container.
    Buffer two = {.arena = arena};
    buffer_add(&two, patched(bytes, 8, 1 << 30, 8).data, bytes.size);
    buffer_add(&two, bytes.data, bytes.size);
    assert_int_equal(fatbin_salvage(arena, buffer_bytes(&two)).bytes.size, bytes.size);
}

static void finds_a_container_among_other_bytes(void **state) {
    (void)state;
    Bytes bytes = sample();
    Buffer data = {.arena = arena};
    buffer_add(&data, bytes.data, FATBIN_HEADER_SIZE); // A header with no image after it.
    buffer_add_text(&data, "\xba\xba\xba");
    size_t at = buffer_add(&data, bytes.data, bytes.size);
    assert_int_equal(fatbin_find(buffer_bytes(&data), 0, data.size), at);
    assert_int_equal(fatbin_find(buffer_bytes(&data), 0, at + 1), at);
    assert_int_equal(fatbin_find(buffer_bytes(&data), 0, at - 1), at - 1);
    assert_int_equal(fatbin_find(buffer_bytes(&data), at + 1, data.size), data.size);
}

static void survives_any_damage(void **state) {
    (void)state;
    assert_true(read_damaged_copies(sample(), read_all) > sample().size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacks_plain_lz4_and_zstd),
        cmocka_unit_test(chooses_machine_code_before_ptx),
        cmocka_unit_test(reads_back_what_it_writes),
        cmocka_unit_test(names_what_is_wrong),
        cmocka_unit_test(salvages_the_whole_images),
        cmocka_unit_test(finds_a_container_among_other_bytes),
        cmocka_unit_test(survives_any_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

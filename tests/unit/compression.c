#include "../support/unit.h"

#include "format/lz4_block.h"
#include "format/zstd_frame.h"

#include <lz4.h>
#include <zstd.h>

enum { SIZE = 13 << 20, PART_SIZE = 7 << 19, LONGEST_SEAM = 2048 };

// Short matches at many offsets, so that a wrong repeat offset shows. Noise has none.
static Bytes sample(size_t size, bool is_noise) {
    uint8_t *data = arena_alloc(arena, size, 1);
    uint32_t state = 1;
    for (size_t i = 0, offset = 1; i < size; i++) {
        state = state * 1664525 + 1013904223;
        offset = i % 24 ? offset : (size_t)1 << (state >> 29);
        data[i] =
            i < 256 || is_noise || state >> 20 < 400 ? (uint8_t)(state >> 12) : data[i - offset];
    }
    return (Bytes){data, size};
}

static Rope in_pieces(Bytes contents, size_t piece_size) {
    Rope pieces = {0};
    for (size_t at = 0; at < contents.size; at += piece_size) {
        size_t left = contents.size - at;
        vec_push(arena, &pieces, bytes_slice(contents, at, left < piece_size ? left : piece_size));
        vec_push(arena, &pieces, (Bytes){0});
    }
    return pieces;
}

static Bytes round_trip(Bytes contents, size_t piece_size, unsigned threads) {
    Bytes frame = rope_join(arena, zstd_frame(arena, in_pieces(contents, piece_size), 3, threads));
    assert_int_equal(ZSTD_findFrameCompressedSize(frame.data, frame.size), frame.size);
    assert_int_equal(ZSTD_getFrameContentSize(frame.data, frame.size), contents.size);
    uint8_t *back = arena_alloc(arena, contents.size + 1, 1);
    assert_int_equal(ZSTD_decompress(back, contents.size, frame.data, frame.size), contents.size);
    assert_true(bytes_equal((Bytes){back, contents.size}, contents));
    return frame;
}

static void is_one_frame_whatever_the_threads(void **state) {
    (void)state;
    Bytes contents = sample(SIZE, false);
    assert_true(bytes_equal(round_trip(contents, SIZE, 1), round_trip(contents, 70001, 3)));
}

static void takes_any_size_and_needs_no_repeats(void **state) {
    (void)state;
    const size_t sizes[] = {
        0, 1, 1000, PART_SIZE, PART_SIZE + LONGEST_SEAM, PART_SIZE + LONGEST_SEAM + 1};
    Bytes zeros = {arena_alloc(arena, SIZE, 1), SIZE};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        round_trip((Bytes){zeros.data, sizes[i]}, SIZE, 2);
    round_trip(sample(5 << 20, true), SIZE, 2);
}

static size_t pieces_of_frame(Bytes contents) {
    round_trip(contents, SIZE, 2);
    return zstd_frame(arena, rope_of(&contents), 3, 2).count;
}

static void divides_text_only_at_a_gap(void **state) {
    (void)state;
    char *text = arena_alloc(arena, SIZE, 1);
    for (size_t i = 0; i < SIZE; i++)
        text[i] = ".b8 95,90,78\n"[i % 13];
    Bytes contents = {(uint8_t *)text, SIZE};
    size_t undivided = pieces_of_frame(contents);
    // Half of it lies in each of two places where a seam is sought.
    memset(text + SIZE / 2 - ZSTD_FRAME_SEAM_ZEROS / 2, 0, ZSTD_FRAME_SEAM_ZEROS);
    assert_int_equal(pieces_of_frame(contents), undivided + 2); // A seam and a part.
}

static Bytes lz4_round_trip(Bytes contents, size_t piece_size, unsigned threads) {
    Bytes block = rope_join(arena, lz4_block(arena, in_pieces(contents, piece_size), 4, threads));
    char *back = arena_alloc(arena, contents.size + 1, 1);
    assert_int_equal(
        LZ4_decompress_safe((const char *)block.data, back, (int)block.size, (int)contents.size),
        contents.size);
    assert_true(bytes_equal((Bytes){(uint8_t *)back, contents.size}, contents));
    return block;
}

static void is_one_lz4_block_whatever_the_threads(void **state) {
    (void)state;
    Bytes contents = sample(3 << 20, false), block = lz4_round_trip(contents, SIZE, 1);
    assert_true(block.size < contents.size);
    assert_true(bytes_equal(block, lz4_round_trip(contents, 70001, 3)));
}

// A last part may be too short for a match, and one of noise has none.
static void joins_lz4_literals_of_any_length(void **state) {
    (void)state;
    enum { LZ4_PART = 512 << 10 };
    uint8_t *data = arena_alloc(arena, 4, LZ4_PART);
    for (size_t more = 0; more < 20; more++) {
        lz4_round_trip((Bytes){data, more}, SIZE, 2);
        lz4_round_trip((Bytes){data, LZ4_PART + more}, SIZE, 2);
    }
    Bytes noise = sample(2 * (size_t)LZ4_PART, true);
    for (size_t size = 1; size < 300; size++) {
        memcpy(data + LZ4_PART - 10, noise.data, size);
        lz4_round_trip((Bytes){data, LZ4_PART + 1000}, SIZE, 2);
    }
    memcpy(data + LZ4_PART - 10, noise.data, noise.size);
    lz4_round_trip((Bytes){data, 4 * (size_t)LZ4_PART}, SIZE, 2);
    lz4_round_trip(noise, SIZE, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(is_one_frame_whatever_the_threads),
                                       cmocka_unit_test(is_one_lz4_block_whatever_the_threads),
                                       cmocka_unit_test(joins_lz4_literals_of_any_length),
                                       cmocka_unit_test(divides_text_only_at_a_gap),
                                       cmocka_unit_test(takes_any_size_and_needs_no_repeats)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// A frame is a header and a chain of blocks (RFC 8878). Each part of the contents is compressed as
// a frame of its own, with the bytes before it as history, and the blocks are then chained.
//
// All that a block inherits, besides that history, is the last three match offsets, which are 1, 4
// and 8 at the start of a frame. So parts are cut where the contents repeat at those offsets, and a
// seam of tiny blocks that match them there stands between each two.
#include "format/zstd_frame.h"

#include "base/buffer.h"
#include "base/parallel.h"

#include <emmintrin.h>
#include <stdatomic.h>
#define ZSTD_STATIC_LINKING_ONLY // For ZSTD_frameHeaderSize.
#include <zstd.h>

enum { PART_SIZE = 7 << 19, HISTORY_SIZE = 2 << 20, WINDOW_LOG = 23 };
enum { BLOCK_HEADER_SIZE = 3, LAST_BLOCK = 1, RAW_BLOCK = 0, RLE_BLOCK = 1, COMPRESSED_BLOCK = 2 };
enum { MATCH_SIZE = 3, LONGEST_SEAM = 2048 };

typedef struct {
    size_t seam_start, start, end;
    Bytes seam, blocks;
} Part;

typedef struct {
    IndexedRope contents;
    int level;
    VEC(Part) parts;
    size_t largest;
    uint8_t *inputs; // Each thread's room for a part and its history.
    atomic_size_t next;
} Job;

static void add_block(Buffer *out, unsigned type, const uint8_t *contents, size_t size) {
    if (size) {
        buffer_add_uint(out, size << 3 | type << 1, BLOCK_HEADER_SIZE);
        buffer_add(out, contents, size);
    }
}

// The match at `at`, after the bytes from `from` as they are.
static void add_match(Buffer *out, const uint8_t *data, size_t from, size_t at, uint8_t offset) {
    // No literals, and one sequence whose three codes are each a single symbol. Its bits are the
    // offset plus 3.
    const uint8_t sequence[] = {0, 1, 0x54, 0, offset < 8 ? 2 : 3, 0, (uint8_t)(offset + 3)};
    add_block(out, RAW_BLOCK, data + from, at - from);
    add_block(out, COMPRESSED_BLOCK, sequence, sizeof sequence);
}

// The first place from `at` on where the bytes repeat at `offset`; LONGEST_SEAM if there is none.
// Text may have few, so it tries sixteen places at a time. `data` has that much room to spare.
static size_t find_match(const uint8_t *data, size_t at, size_t offset) {
    for (; at + MATCH_SIZE <= LONGEST_SEAM; at += sizeof(__m128i)) {
        unsigned places = 0xffff;
        for (const uint8_t *byte = data + at; byte < data + at + MATCH_SIZE; byte++)
            places &= (unsigned)_mm_movemask_epi8(
                _mm_cmpeq_epi8(_mm_loadu_si128((const void *)byte),
                               _mm_loadu_si128((const void *)(byte - offset))));
        if (places)
            return at + (size_t)__builtin_ctz(places);
    }
    return LONGEST_SEAM;
}

// Starts a part after the first seam in its share of the contents. With none, it has no start.
static void find_seam(Arena *arena, size_t index, void *context) {
    Job *job = context;
    size_t size = job->contents.size, from = (index + 1) * PART_SIZE;
    uint8_t data[LONGEST_SEAM + sizeof(__m128i)] = {0};
    for (size_t start = from; start + LONGEST_SEAM < size && start < from + PART_SIZE;
         start += LONGEST_SEAM) {
        rope_copy(&job->contents, start, start + LONGEST_SEAM, data);
        size_t eight = find_match(data, 8, 8), four = find_match(data, eight + MATCH_SIZE, 4),
               one = find_match(data, four + MATCH_SIZE, 1);
        if (one + MATCH_SIZE > LONGEST_SEAM)
            continue;
        Buffer seam = {.arena = arena};
        add_match(&seam, data, eight, eight, 8);
        add_match(&seam, data, eight + MATCH_SIZE, four, 4);
        add_match(&seam, data, four + MATCH_SIZE, one, 1);
        job->parts.items[index + 1] =
            (Part){start + eight, start + one + MATCH_SIZE, .seam = buffer_bytes(&seam)};
        return;
    }
}

static void divide(Arena *arena, Job *job, size_t size, unsigned threads) {
    size_t shares = size / PART_SIZE + 1;
    Part *parts = job->parts.items = NEW_ARRAY(arena, Part, shares);
    parallel_for(arena, shares - 1, threads, find_seam, job);
    for (size_t i = 0; i < shares; i++)
        if (!i || parts[i].start)
            parts[job->parts.count++] = parts[i];
    for (size_t i = 0; i < job->parts.count; i++) {
        parts[i].end = i + 1 < job->parts.count ? parts[i + 1].seam_start : size;
        if (parts[i].end - parts[i].start > job->largest)
            job->largest = parts[i].end - parts[i].start;
    }
}

// Takes the header off a frame, and the mark off its last block unless that ends the whole.
static Bytes blocks_of(Arena *arena, Bytes frame, bool is_last) {
    size_t header = ZSTD_frameHeaderSize(frame.data, frame.size), size = frame.size - header,
           at = 0;
    uint8_t *blocks = memcpy(arena_alloc(arena, size, 1), frame.data + header, size);
    while (!(blocks[at] & LAST_BLOCK)) {
        size_t word = bytes_uint((Bytes){blocks, size}, at, BLOCK_HEADER_SIZE);
        at += BLOCK_HEADER_SIZE + ((word >> 1 & 3) == RLE_BLOCK ? 1 : word >> 3);
    }
    blocks[at] ^= is_last ? 0 : LAST_BLOCK;
    return (Bytes){blocks, size};
}

static void compress_parts(Arena *arena, size_t thread, void *context) {
    Job *job = context;
    Arena scratch = {0};
    size_t room = ZSTD_compressBound(job->largest);
    uint8_t *input = job->inputs + thread * (HISTORY_SIZE + job->largest),
            *output = arena_alloc(&scratch, room, 1);
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, job->level);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, WINDOW_LOG - 1);
    for (size_t turn; (turn = job->next++) < job->parts.count;) {
        // From both ends: an image has its tables and code there, which are slower than its PTX.
        size_t index = turn % 2 ? job->parts.count - 1 - turn / 2 : turn / 2;
        Part *part = &job->parts.items[index];
        size_t history = index ? HISTORY_SIZE : 0;
        rope_copy(&job->contents, part->start - history, part->end, input);
        ZSTD_CCtx_refPrefix(zstd, input, history);
        size_t size = ZSTD_compress2(zstd, output, room, input + history, part->end - part->start);
        if (!ZSTD_isError(size))
            part->blocks = blocks_of(arena, (Bytes){output, size}, index + 1 == job->parts.count);
    }
    ZSTD_freeCCtx(zstd);
    arena_free(&scratch);
}

// Each thread holds about 8 MiB. With more of them, a link would take more memory than nvlink.
static size_t most_threads(size_t size) {
    enum { ALWAYS = 6, BYTES_PER_THREAD = 15 << 20 };
    return size / BYTES_PER_THREAD > ALWAYS ? size / BYTES_PER_THREAD : ALWAYS;
}

Rope zstd_frame(Arena *arena, Rope contents, int level, unsigned threads) {
    enum { HAS_EIGHT_BYTE_SIZE = 0xC0, SMALLEST_WINDOW_LOG = 10 };
    Job job = {rope_index(arena, contents), level};
    size_t size = job.contents.size;
    divide(arena, &job, size, threads);
    threads = parallel_threads(job.parts.count, parallel_threads(most_threads(size), threads));
    Arena scratch = {.uses_huge_pages = job.parts.count > 1};
    job.inputs = arena_alloc(&scratch, threads, HISTORY_SIZE + job.largest);
    Arena *kept = arena_child(arena);
    kept->uses_huge_pages = false; // Each thread keeps too little to fill one.
    parallel_for(kept, threads, threads, compress_parts, &job);
    arena_free(&scratch);

    Buffer header = {.arena = arena};
    buffer_add_uint(&header, ZSTD_MAGICNUMBER, 4);
    buffer_add_uint(&header, HAS_EIGHT_BYTE_SIZE, 1);
    buffer_add_uint(&header, (WINDOW_LOG - SMALLEST_WINDOW_LOG) << 3, 1);
    buffer_add_uint(&header, size, 8);
    Rope frame = {0};
    vec_push(arena, &frame, buffer_bytes(&header));
    vec_each (part, job.parts) {
        if (!part->blocks.size)
            return (Rope){0};
        vec_push(arena, &frame, part->seam);
        vec_push(arena, &frame, part->blocks);
    }
    return frame;
}

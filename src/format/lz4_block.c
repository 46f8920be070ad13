// A block is a chain of sequences, each of literals and a match, but that the last has no match.
// Each part of the contents is compressed as a block of its own, with the bytes before it as
// history. Its last literals then join the first of the next part.
#include "format/lz4_block.h"

#include "base/buffer.h"
#include "base/parallel.h"

#include <lz4hc.h>

enum { PART_SIZE = 512 << 10, HISTORY_SIZE = 64 << 10 };
// A token holds two lengths, of the literals and the match. At LONG, more bytes add to one.
enum { LONG = 15, LITERALS_SHIFT = 4, OFFSET_SIZE = 2 };

typedef struct {
    Bytes block;
    Bytes first_literals, last_literals; // The same if it has no match.
    const uint8_t *last_token;
} Part;

typedef struct {
    IndexedRope contents;
    int level;
    Part *parts;
} Job;

static size_t read_length(const uint8_t **at, size_t length) {
    for (bool more = length == LONG; more; more = *(*at)++ == UINT8_MAX)
        length += **at;
    return length;
}

static Part part_of(Bytes block) {
    Part part = {block};
    for (const uint8_t *at = block.data;;) {
        part.last_token = at++;
        size_t count = read_length(&at, *part.last_token >> LITERALS_SHIFT);
        part.last_literals = (Bytes){at, count};
        if (part.last_token == block.data)
            part.first_literals = part.last_literals;
        at += count;
        if (at == block.data + block.size)
            return part;
        at += OFFSET_SIZE;
        read_length(&at, *part.last_token & LONG);
    }
}

static void compress_part(Arena *arena, size_t index, void *context) {
    const Job *job = context;
    size_t start = index * PART_SIZE, left = job->contents.size - start;
    size_t size = left < PART_SIZE ? left : PART_SIZE, history = index ? HISTORY_SIZE : 0;
    Arena scratch = {0};
    char *input = arena_alloc(&scratch, history + size, 1),
         *output = arena_alloc(&scratch, LZ4_COMPRESSBOUND(size), 1);
    rope_copy(&job->contents, start - history, start + size, (uint8_t *)input);
    LZ4_streamHC_t *lz4 = LZ4_initStreamHC(NEW(&scratch, LZ4_streamHC_t), sizeof *lz4);
    LZ4_resetStreamHC_fast(lz4, job->level);
    LZ4_loadDictHC(lz4, input, (int)history);
    size_t packed = (size_t)LZ4_compress_HC_continue(lz4, input + history, output, (int)size,
                                                     (int)LZ4_COMPRESSBOUND(size));
    if (packed)
        job->parts[index] =
            part_of((Bytes){memcpy(arena_alloc(arena, packed, 1), output, packed), packed});
    arena_free(&scratch);
}

// Starts a sequence with all of `literals`, and empties that.
static void add_literals(Arena *arena, Rope *block, Rope *literals, uint8_t match_length) {
    size_t count = rope_size(*literals);
    Buffer head = {.arena = arena};
    buffer_add_uint(&head, (count < LONG ? count : LONG) << LITERALS_SHIFT | match_length, 1);
    for (size_t told = LONG; told <= count; told += UINT8_MAX)
        buffer_add_uint(&head, count - told < UINT8_MAX ? count - told : UINT8_MAX, 1);
    vec_push(arena, block, buffer_bytes(&head));
    vec_append(arena, block, *literals);
    literals->count = 0;
}

Rope lz4_block(Arena *arena, Rope contents, int level, unsigned threads) {
    Job job = {rope_index(arena, contents), level};
    if (job.contents.size > LZ4_MAX_INPUT_SIZE)
        return (Rope){0};
    size_t count = (job.contents.size + PART_SIZE - 1) / PART_SIZE;
    job.parts = NEW_ARRAY(arena, Part, count);
    parallel_for(arena, count, threads, compress_part, &job);

    Rope block = {0}, literals = {0};
    for (const Part *part = job.parts; part < job.parts + count; part++) {
        if (!part->block.size)
            return (Rope){0};
        vec_push(arena, &literals, part->first_literals);
        if (part->last_token == part->block.data)
            continue;
        add_literals(arena, &block, &literals, part->block.data[0] & LONG);
        const uint8_t *first_match = part->first_literals.data + part->first_literals.size;
        vec_push(arena, &block, {first_match, (size_t)(part->last_token - first_match)});
        vec_push(arena, &literals, part->last_literals);
    }
    add_literals(arena, &block, &literals, 0);
    return block;
}

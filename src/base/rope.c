#include "base/rope.h"

size_t rope_size(Rope rope) {
    size_t size = 0;
    vec_each (piece, rope)
        size += piece->size;
    return size;
}

size_t rope_align(Arena *arena, Rope *rope, size_t alignment) {
    size_t size = rope_size(*rope), padding = (alignment - size % alignment) % alignment;
    if (padding)
        vec_push(arena, rope, {arena_alloc(arena, padding, 1), padding});
    return size + padding;
}

Bytes rope_join(Arena *arena, Rope rope) {
    if (rope.count == 1)
        return rope.items[0];
    uint8_t *joined = arena_alloc(arena, rope_size(rope) + 1, 1), *end = joined;
    vec_each (piece, rope)
        end = piece->size ? mempcpy(end, piece->data, piece->size) : end;
    return (Bytes){joined, (size_t)(end - joined)};
}

IndexedRope rope_index(Arena *arena, Rope rope) {
    size_t *starts = NEW_ARRAY(arena, size_t, rope.count + 1);
    for (size_t i = 0; i < rope.count; i++)
        starts[i + 1] = starts[i] + rope.items[i].size;
    return (IndexedRope){rope, starts, starts[rope.count]};
}

void rope_copy(const IndexedRope *rope, size_t start, size_t end, uint8_t *out) {
    size_t piece = 0;
    for (size_t high = rope->pieces.count; piece + 1 < high;) {
        size_t middle = (piece + high) / 2;
        *(rope->starts[middle] <= start ? &piece : &high) = middle;
    }
    for (; start < end; piece++) {
        size_t size = (end < rope->starts[piece + 1] ? end : rope->starts[piece + 1]) - start;
        if (size)
            memcpy(out, rope->pieces.items[piece].data + (start - rope->starts[piece]), size);
        out += size;
        start += size;
    }
}

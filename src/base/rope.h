// The contents of a file as a list of views, so that large parts are written without being copied.
#pragma once

#include "base/bytes.h"
#include "base/vec.h"

typedef VEC(Bytes) Rope;

static inline Rope rope_of(Bytes *bytes) {
    return (Rope){bytes, 1, 0};
}

size_t rope_size(Rope rope);
// Pads with zeros to a multiple of `alignment`. Returns the new size.
size_t rope_align(Arena *arena, Rope *rope, size_t alignment);
Bytes rope_join(Arena *arena, Rope rope);

// A rope in which any offset can be found at once.
typedef struct {
    Rope pieces;
    const size_t *starts; // Of each piece, and of the end.
    size_t size;
} IndexedRope;

IndexedRope rope_index(Arena *arena, Rope rope);
void rope_copy(const IndexedRope *rope, size_t start, size_t end, uint8_t *out);

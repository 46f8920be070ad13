// Memory that lives as long as one job, and is released in one call.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// All-zero is an empty arena. An arena belongs to one thread at a time.
typedef struct {
    struct ArenaBlock *blocks;
    struct ArenaCleanup *cleanups;
    struct WorkerArena *workers;
    char *next;
    size_t room, allocated;
    // For an arena that will hold megabytes: page faults would otherwise be half of a link's own
    // time.
    bool uses_huge_pages;
} Arena;

// Returns count * size zeroed bytes. Running out of memory ends the process.
__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t count, size_t size);

// Calls release(resource, size) when the arena is freed, newest first.
void arena_defer(Arena *arena, void (*release)(void *, size_t), void *resource, size_t size);

// An arena like this one, which is freed with it.
Arena *arena_child(Arena *arena);

// An arena for one of several threads, which is freed with this one. A number gives the same at
// each call, so that half-used pages do not pile up.
Arena *arena_of_worker(Arena *arena, size_t number);

// Gives back what is still unused of the huge pages of this arena and its workers.
void arena_trim(Arena *arena);

void arena_free(Arena *arena);

#define NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

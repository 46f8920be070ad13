#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

// Under AddressSanitizer each allocation is a block of its own, so that overruns are seen.
#ifdef CUWELD_SANITIZE
enum { BLOCK_SIZE = 0 };
#else
enum { BLOCK_SIZE = 64 * 1024 };
#endif
enum { ALIGNMENT = 16, PAGE = 4096, HUGE_PAGE = 2 << 20, HUGE_BLOCK = 16 * HUGE_PAGE };

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    _Alignas(ALIGNMENT) char bytes[];
} ArenaBlock;

typedef struct ArenaCleanup {
    struct ArenaCleanup *older;
    void (*release)(void *, size_t);
    void *resource;
    size_t size;
} ArenaCleanup;

typedef struct WorkerArena {
    Arena arena;
    struct WorkerArena *next;
} WorkerArena;

static _Noreturn void out_of_memory(void) {
    fputs("cuweld: out of memory\n", stderr);
    exit(2);
}

static char *add_block(Arena *arena, size_t size) {
    ArenaBlock *block = calloc(1, sizeof(ArenaBlock) + size);
    if (!block)
        out_of_memory();
    block->older = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

// calloc maps a block of this size afresh, so pages that we never touch cost nothing.
static char *add_huge_block(Arena *arena, size_t size) {
    char *start = add_block(arena, size + HUGE_PAGE);
    start += -(uintptr_t)start % HUGE_PAGE;
    madvise(start, size, MADV_HUGEPAGE);
    return start;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total > (size_t)1 << 46)
        out_of_memory();
    // Many workers allocate next to nothing, and a huge page for each would add up.
    arena->allocated += total;
    bool is_huge = arena->uses_huge_pages && BLOCK_SIZE > 0 && arena->allocated > HUGE_PAGE / 4;
    if (is_huge && total > HUGE_BLOCK)
        return add_huge_block(arena, total);
    if (!is_huge && total > BLOCK_SIZE / 4)
        return add_block(arena, total);
    total = (total + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (total > arena->room || !arena->next) {
        arena->room = is_huge ? HUGE_BLOCK : BLOCK_SIZE;
        arena->next = is_huge ? add_huge_block(arena, HUGE_BLOCK) : add_block(arena, BLOCK_SIZE);
    }
    char *result = arena->next;
    arena->next += total;
    arena->room -= total;
    return result;
}

void arena_defer(Arena *arena, void (*release)(void *, size_t), void *resource, size_t size) {
    ArenaCleanup *cleanup = NEW(arena, ArenaCleanup);
    *cleanup = (ArenaCleanup){arena->cleanups, release, resource, size};
    arena->cleanups = cleanup;
}

static void free_child(void *arena, size_t size) {
    (void)size;
    arena_free(arena);
}

Arena *arena_child(Arena *arena) {
    Arena *child = NEW(arena, Arena);
    child->uses_huge_pages = arena->uses_huge_pages;
    arena_defer(arena, free_child, child, 0);
    return child;
}

Arena *arena_of_worker(Arena *arena, size_t number) {
    for (WorkerArena **worker = &arena->workers;; worker = &(*worker)->next) {
        if (!*worker) {
            *worker = NEW(arena, WorkerArena);
            arena_defer(arena, free_child, &(*worker)->arena, 0);
        }
        if (!number--) {
            (*worker)->arena.uses_huge_pages = arena->uses_huge_pages;
            return &(*worker)->arena;
        }
    }
}

void arena_trim(Arena *arena) {
    size_t lead = -(uintptr_t)arena->next % PAGE, rest = -(uintptr_t)arena->next % HUGE_PAGE;
    if (arena->room > BLOCK_SIZE && rest > lead)
        madvise(arena->next + lead, rest - lead, MADV_DONTNEED);
    for (WorkerArena *worker = arena->workers; worker; worker = worker->next)
        arena_trim(&worker->arena);
}

void arena_free(Arena *arena) {
    for (ArenaCleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->older)
        cleanup->release(cleanup->resource, cleanup->size);
    for (ArenaBlock *block = arena->blocks, *older = NULL; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (Arena){0};
}

// Spreads independent work over threads.
#pragma once

#include "base/arena.h"

#include <pthread.h>

// The processors that this process may use.
unsigned parallel_cores(void);

// As many threads as there is work for, up to `allowed`.
static inline unsigned parallel_threads(size_t useful, unsigned allowed) {
    return useful < allowed ? (unsigned)useful : allowed;
}

// Calls work(arena, index, context) for each index below `count`, on up to `threads` threads.
// Each thread has an arena of its own, which is freed with `keep`.
void parallel_for(Arena *keep, size_t count, unsigned threads,
                  void (*work)(Arena *, size_t, void *), void *context);

// One job that runs beside its caller. All-zero is idle.
typedef struct {
    bool is_running;
    pthread_t thread;
    Arena *arena;
    void (*work)(Arena *, void *);
    void *context;
} Background;

// Starts work(arena, context), whose arena is freed with `keep`. With one thread, it also ends it.
void background_start(Arena *keep, Background *background, unsigned threads,
                      void (*work)(Arena *, void *), void *context);
void background_wait(Background *background);

#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*work)(Arena *, size_t, void *);
    void *context;
} Queue;

typedef struct {
    Queue *queue;
    Arena *arena;
    pthread_t thread;
    bool started;
} Worker;

unsigned parallel_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

static void *drain(void *argument) {
    Worker *worker = argument;
    Queue *queue = worker->queue;
    for (size_t index = queue->next++; index < queue->count; index = queue->next++)
        queue->work(worker->arena, index, queue->context);
    return NULL;
}

void parallel_for(Arena *keep, size_t count, unsigned threads,
                  void (*work)(Arena *, size_t, void *), void *context) {
    if (count < 2 || threads < 2) {
        for (size_t index = 0; index < count; index++)
            work(keep, index, context);
        return;
    }
    Queue queue = {.count = count, .work = work, .context = context};
    size_t used = count < threads ? count : threads;
    Worker *workers = NEW_ARRAY(keep, Worker, used);
    for (size_t i = 0; i < used; i++) {
        workers[i].queue = &queue;
        workers[i].arena = arena_of_worker(keep, i);
        workers[i].started = i && pthread_create(&workers[i].thread, NULL, drain, &workers[i]) == 0;
    }
    drain(&workers[0]);
    for (size_t i = 0; i < used; i++) {
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
        workers[i].queue = NULL;
    }
}

static void *run_background(void *argument) {
    const Background *background = argument;
    background->work(background->arena, background->context);
    return NULL;
}

void background_start(Arena *keep, Background *background, unsigned threads,
                      void (*work)(Arena *, void *), void *context) {
    *background = (Background){.arena = arena_child(keep), .work = work, .context = context};
    background->is_running =
        threads > 1 && pthread_create(&background->thread, NULL, run_background, background) == 0;
    if (!background->is_running)
        run_background(background);
}

void background_wait(Background *background) {
    if (background->is_running)
        pthread_join(background->thread, NULL);
    background->is_running = false;
}

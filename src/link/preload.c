#include "link/preload.h"

#include "base/file.h"

typedef struct {
    void (*work)(Arena *, Modules, unsigned threads);
    Modules modules;
    unsigned threads;
} Job;

static void run_job(Arena *arena, void *context) {
    const Job *job = context;
    job->work(arena, job->modules, job->threads);
    arena_trim(arena);
}

static void start_job(const Model *start, Background *background,
                      void (*work)(Arena *, Modules, unsigned), Modules modules) {
    if (!modules.count || background->is_running)
        return;
    vec_walk (module, modules)
        container_fatbin(&module->container); // The first call takes from this thread's arena.
    Job *job = NEW(start->arena, Job);
    *job = (Job){work, modules, start->threads};
    background_start(start->arena, background, start->threads, run_job, job);
}

static Units load_likely_units(const Model *start, Files files) {
    Units units = {0};
    vec_walk (file, files) {
        const bool *has_cuda = file_members_with_cuda(start->arena, file);
        for (size_t i = 0; i < file->units.count; i++)
            if (has_cuda[i] || file->kind == FILE_OBJECT)
                vec_push(start->arena, &units, file->units.items[i]);
    }
    start->arena->uses_huge_pages = true;
    units_load(start->arena, units, start->threads);
    return units;
}

void preload_nvcc_inputs(const Model *start, Args inputs, Background *background) {
    Files files = {0};
    vec_each (arg, inputs)
        if (arg->kind == ARG_FILE && file_is_regular(arg->text))
            vec_push(start->arena, &files, model_open(start, arg->text));
    Units units = load_likely_units(start, files);
    vec_walk (unit, units)
        if (unit->links.count)
            return; // What that link covers may never be unpacked.
    arena_trim(start->arena);
    start_job(start, background, modules_decode, units_relocatable_modules(start->arena, units));
}

static Modules stamped_modules(Arena *arena, Units units) {
    Map due = {0};
    vec_walk (unit, units)
        vec_walk (link, unit->links)
            for (size_t i = 0; link->stamp && i < link->ids.count; i++)
                map_put(arena, &due, link->ids.items[i], link);
    Modules stamped = {0}, all = due.count ? units_relocatable_modules(arena, units) : stamped;
    vec_walk (module, all) {
        if (map_get(&due, module->id))
            vec_push(arena, &stamped, module);
        map_put(arena, &due, module->id, NULL);
    }
    return stamped;
}

void preload_line(const Model *start, const Line *line, Background *background) {
    Files files = {0};
    vec_each (input, line->inputs)
        vec_push(start->arena, &files, input->file);
    start_job(start, background, modules_digest,
              stamped_modules(start->arena, load_likely_units(start, files)));
}

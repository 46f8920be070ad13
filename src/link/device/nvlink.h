// Runs nvlink, once per group and target, or takes its result from the cache.
//
// Each module goes in as an object of our own that holds its container and little else. That
// serves alike for archive members, the parts of a merged object and shared libraries. A bare
// fatbin would do, but partial LTO loses its code.
#pragma once

#include "base/process.h"
#include "link/device/cache.h"
#include "link/plan/plan.h"

// One image to be made.
typedef struct {
    const Group *group;
    Arch target;
    Compression compression;
    Arch label; // What the fatbin calls the target.
    bool linked;
    bool has_own_schedule; // See `keep_machine_code`.
    Rope cubin; // Empty if the entry came from the cache.
    Bytes compatibility; // Its .nv.compat section, if it is in several pieces.
    Rope entry; // As a fatbin holds it.
    const char *messages;
    const char *handed_over; // Why our own linker left it to nvlink, if it did.
    const char *cache_key; // Set if the entry should go into the cache.
} ImageJob;
typedef VEC(ImageJob *) ImageJobs;

// Returns whether nvlink was stopped from outside, so that a failure says nothing of the modules.
// `cache` may be null.
bool nvlink_run(const Task *task, const Toolkit *toolkit, Cache *cache, ImageJobs jobs,
                Error *fault);

// Puts the names of the modules in place of those of the objects that nvlink was given.
const char *nvlink_messages(Arena *arena, const ImageJob *job);

// What we do not cover may be damage, on which nvlink crashes without a word. The reason for which
// it was handed the link, which may be null, then names the file.
const char *nvlink_describe_signal(Arena *arena, const Child *nvlink, const char *handed_over);

// The steps that nvcc would run for a link, from its dry run.
//
// Only nvcc knows what its profile, NVCC_APPEND_FLAGS, NVLINK_FLAGS and its own version make of a
// line, so we ask it.
#pragma once

#include "base/process.h"
#include "format/fatbin.h"
#include "toolchain/nvcc_command.h"
#include "toolchain/nvlink_command.h"

typedef struct {
    const char *dry_run;
    bool device_links; // False with -nodlink. What follows is then empty, but for `host`.
    NvlinkCommand nvlink; // Its files include a placeholder for the command's inputs.
    Archs targets; // Those that get machine code. Empty if they are only nvcc's default.
    bool names_targets;
    bool links_plainly; // Before CUDA 12.8, nvlink is told sm_90 for a target that is sm_90a.
    unsigned version; // 130 for CUDA 13.0.
    Compression compression;
    bool names_packing; // Else that is the release's.
    uint8_t object_visibility; // What the host compiler gives the link object's functions.
    bool object_runs_stack; // From -Wa,--execstack.
    uint32_t object_marks; // Its x86 feature property, from -fcf-protection.
    // The host link, with the refused flags in their places. For a device link alone, a line that
    // names nvlink's inputs and what -Xlinker hides from it.
    Command host;
} NvccSteps;

// False if nvcc rejects the command, or if we cannot be sure of what it would run.
bool nvcc_steps_ask(Arena *arena, const NvccCommand *nvcc, Meanwhile meanwhile, NvccSteps *steps);

// The paths that nvlink would read, in its order, with `inputs` for the command's own.
Strings nvcc_steps_device_inputs(Arena *arena, const NvccSteps *steps, Strings inputs);

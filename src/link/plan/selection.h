// The modules that a link takes, and where it finds them. select.h makes this.
#pragma once

#include "input/device_table.h"
#include "link/task.h"

// What a plan does without, or adds on suspicion, because the device link failed otherwise.
typedef enum {
    FALLBACK_NO_POINTER_TIES = 1 << 0, // Function pointers are supposed not to cross images.
    FALLBACK_ALL_LIBRARIES = 1 << 1, // LTO IR may need them, and does not show it.
    FALLBACK_DEVICE_RUNTIME = 1 << 2, // Likewise.
    FALLBACK_NO_LTO = 1 << 3,
    FALLBACK_PRUNE = 1 << 4, // Kernels that no host code refers to are removed.
} Fallback;

typedef struct {
    unsigned steps; // Fallback bits.
    Map left_out; // Archive members that nothing needs, by id.
} Fallbacks;

// A device link that the user's line already has.
typedef struct {
    DeviceLink *link;
    size_t input;
    bool up_to_date; // Made from these very modules, as far as can be told.
} Existing;

// There is one per module id, even if several binaries hold the module.
typedef struct {
    Module *module;
    size_t index;
    bool required; // Host or device code needs it. The rest are there as nvlink would take them.
    bool has_entities; // Known once it is in a group.
    uint8_t visibility; // Of its registration function.
    const Existing *covered_by;
    // A library that holds it too and cannot be taken in, so it must register its own copy.
    const Unit *sealed_holder;
} Member;
typedef VEC(Member *) Members;

// A library's device variable that our host code refers to, or our own symbol for a variable or
// kernel of a module that a library holds too.
typedef struct {
    const DeviceSymbol *variable;
    const Member *owner;
    bool needs_definition; // The library hides its own host shadow.
} Shadow;

typedef struct {
    const Task *task;
    Arena *arena;
    Model model; // Its line has the edits that the selection needs.
    Members members;
    Map by_id;
    VEC(Existing *) existing;
    Units libraries; // Taken in.
    VEC(Shadow) shadows;
    bool has_pointer_ties; // A library is here only because function pointers may cross.
} Selection;

static inline Member *selection_member(const Selection *selection, const char *id) {
    return map_get(&selection->by_id, id);
}

// Does nothing if it has the id already.
void selection_add(Selection *selection, Module *module);

static inline bool member_is_up_to_date(const Member *member) {
    return member->covered_by && member->covered_by->up_to_date;
}

static inline bool member_is_in_library(const Member *member) {
    return unit_is_shared(member->module->unit);
}

// Whether no other binary can reach its registration function, so that each may hold the module.
static inline bool member_is_private(const Member *member) {
    return member->visibility == STV_HIDDEN;
}

// Null if it has no code that a link for `target` could use.
const FatbinImage *member_image(const Member *member, Arch target);
Modules members_modules(Arena *arena, Members members);
DeviceTable members_table(const Task *task, Members members);

// LTO IR hides its names, but its host half has a placeholder for each function and variable.
// Returns the first of `modules` that may define `name` in this way, or null.
Module *modules_hidden_definer(Modules modules, const char *name);
Module *unit_module_with_id(const Unit *unit, const char *id);

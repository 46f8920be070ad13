// The third link: which device link registers each relocatable module at start-up.
//
// A module's constructor calls __cudaRegisterLinkedBinary<id>, and the loader binds that call like
// any other: to the first binary that exports the name. A stock link object counts the calls, and
// acts only on the one that completes its count. A link object of cuweld acts on every call.
#pragma once

#include "model/loader.h"

typedef enum {
    REGISTERED,
    NO_DEVICE_LINK, // Nothing defines its function.
    COUNT_NOT_REACHED, // Some of the link's modules report to another binary.
    COUNT_ALREADY_REACHED, // Another module reported twice, and took its place.
} RegistrationOutcome;

typedef struct {
    Module *module;
    DeviceLink *link; // The one that gets its call; null with NO_DEVICE_LINK.
    RegistrationOutcome outcome;
} Registration;
typedef VEC(Registration) Registrations;

// `scope` is finished files in the loader's search order. The result is in the order of the calls.
Registrations registration_simulate(Arena *arena, const Loading *loading, Units scope);

// Whether the loader binds the unit's calls of this function, so that another binary can take them.
// -Bsymbolic, a version script or hidden visibility bind them when the unit is linked.
bool registration_is_open(Unit *unit, const char *id);

// Whether a finished file exports the registration function of `id`.
bool registration_is_exported(Unit *unit, const char *id);

// Whether the module may register a kernel or a variable.
bool registration_has_entities(Module *module);

// Whether the module's kernels or variables would be lost if it registered after its image loaded.
bool registration_must_precede_loading(Module *module);

// Cites each other binary that holds one of the unit's modules, or gets its call.
void registration_cite_holders(Finding *finding, Registrations calls, const Unit *unit);

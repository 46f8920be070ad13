#include "model/registration.h"

#include "base/map.h"

typedef struct RegistrationFunctions {
    Map exported, bound_by_loader; // By id.
} RegistrationFunctions;

static void note_bound(Arena *arena, Unit *unit, const ElfSection *table) {
    ElfRelocations relocations = elf_relocations(arena, table);
    vec_each (relocation, relocations) {
        const ElfSymbol *symbol = elf_symbol_at(unit->symbols, relocation->symbol);
        const char *id = symbol ? text_after(symbol->name, REGISTER_PREFIX) : NULL;
        if (id && !(symbol->defined && unit->dynamic.symbolic))
            map_put(arena, &unit->registration->bound_by_loader, id, symbol);
    }
}

static const RegistrationFunctions *functions_of(Unit *unit) {
    if (unit->registration)
        return unit->registration;
    Arena *arena = unit->file->arena;
    unit->registration = NEW(arena, RegistrationFunctions);
    bool mentioned = false;
    vec_each (symbol, unit->symbols) {
        const char *id = text_after(symbol->name, REGISTER_PREFIX);
        mentioned |= id != NULL;
        if (id && symbol->defined)
            map_put(arena, &unit->registration->exported, id, symbol);
    }
    vec_each (section, unit->elf.sections)
        if (mentioned && (section->flags & SHF_ALLOC))
            note_bound(arena, unit, section);
    return unit->registration;
}

bool registration_is_open(Unit *unit, const char *id) {
    return map_get(&functions_of(unit)->bound_by_loader, id);
}

bool registration_is_exported(Unit *unit, const char *id) {
    return map_get(&functions_of(unit)->exported, id);
}

typedef struct {
    DeviceLink *link;
    size_t calls;
} Counter;

static Counter *counter_called(const Map *counters, Units scope, size_t own, const char *id) {
    bool open = registration_is_open(scope.items[own], id);
    for (size_t i = 0; open && i < scope.count; i++)
        if (counters[i].count && registration_is_exported(scope.items[i], id))
            return map_get(&counters[i], id);
    return map_get(&counters[own], id);
}

Registrations registration_simulate(Arena *arena, const Loading *loading, Units scope) {
    Map *counters = NEW_ARRAY(arena, Map, scope.count);
    for (size_t i = 0; i < scope.count; i++) {
        vec_walk (link, scope.items[i]->links) {
            Counter *counter = NEW(arena, Counter);
            counter->link = link;
            vec_walk (id, link->ids)
                map_put(arena, &counters[i], id, counter);
        }
    }

    Registrations calls = {0};
    VEC(const Counter *) called = {0};
    Units order = loader_start_order(arena, loading, scope);
    vec_walk (unit, order) {
        size_t own = 0;
        while (scope.items[own] != unit)
            own++;
        vec_walk (module, unit->modules) {
            if (!module->id)
                continue;
            Counter *counter = counter_called(counters, scope, own, module->id);
            Registration call = {module, counter ? counter->link : NULL,
                                 counter ? REGISTERED : NO_DEVICE_LINK};
            if (counter && ++counter->calls > call.link->ids.count && !call.link->stamp)
                call.outcome = COUNT_ALREADY_REACHED;
            vec_push(arena, &calls, call);
            vec_push(arena, &called, counter);
        }
    }
    for (size_t i = 0; i < calls.count; i++) {
        const Counter *counter = called.items[i];
        if (counter && !counter->link->stamp && counter->calls < counter->link->ids.count)
            calls.items[i].outcome = COUNT_NOT_REACHED;
    }
    return calls;
}

bool registration_has_entities(Module *module) {
    const DeviceCode *code =
        unit_is_shared(module->unit) ? container_any_code(&module->container) : NULL;
    if (!code)
        return unit_is_shared(module->unit) ||
               elf_symbols_need(module->unit->symbols, REGISTER_SYMBOL_NAMES);
    vec_walk (symbol, code->symbols)
        if ((symbol->defined && symbol->kind == DEVICE_KERNEL) || device_symbol_is_state(symbol))
            return true;
    return false;
}

// As measured with CUDA 13.0: a managed variable that registers late never gets its address.
bool registration_must_precede_loading(Module *module) {
    return module_may_have_managed(module);
}

void registration_cite_holders(Finding *finding, Registrations calls, const Unit *unit) {
    Arena *arena = finding->arena;
    Map own = {0};
    vec_walk (module, unit->modules)
        if (module->id)
            map_put(arena, &own, module->id, module);
    Units seen = {0};
    vec_each (call, calls) {
        Unit *holder =
            call->module->unit == unit && call->link ? call->link->unit : call->module->unit;
        if (holder == unit || !map_get(&own, call->module->id) || vec_holds(seen, holder))
            continue;
        vec_push(arena, &seen, holder);
        Evidence evidence = unit_evidence(holder, "shared with");
        evidence.source = module_source_name(arena, call->module->id);
        finding_cite(finding, evidence);
    }
}

#include "link/object/startup_order.h"

#include "link/plan/libraries.h"
#include "model/registration.h"

TableModule startup_facts(const Selection *selection, const Member *member) {
    Module *module = member->module;
    TableModule facts = {.is_own = !unit_is_shared(module->unit),
                         .has_entities = member->has_entities,
                         .must_precede_loading = registration_must_precede_loading(module)};
    facts.calls_due = facts.is_own;
    vec_walk (held, selection->model.taken_in)
        facts.calls_due += text_equal(held->id, module->id);
    return facts;
}

bool startup_loads_at_once(const Selection *selection, Members members) {
    bool we_have_managed = false, shared_across_runtimes = false;
    vec_walk (member, members)
        we_have_managed |= !member_is_in_library(member) && module_may_have_managed(member->module);
    vec_each (shadow, selection->shadows)
        we_have_managed |=
            shadow->variable->kind == DEVICE_MANAGED && vec_holds(members, shadow->owner);
    vec_walk (module, selection->model.taken_in)
        shared_across_runtimes |= we_have_managed &&
                                  vec_holds(members, selection_member(selection, module->id)) &&
                                  libraries_runtime_is_separate(selection, module->unit);
    return shared_across_runtimes;
}

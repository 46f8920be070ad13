#include "link/plan/plan.h"

#include "link/plan/groups.h"
#include "link/plan/library_notes.h"
#include "link/plan/pruning.h"
#include "link/plan/select.h"
#include "link/plan/targets.h"
#include "model/registration.h"

// Those of the user's line, or else those with which a replaced link object was made.
static NvlinkCommand options_for(const Task *task, const ModuleSet *set) {
    NvlinkCommand nvlink = task->nvcc ? task->steps->nvlink : (NvlinkCommand){0}, stamped;
    vec_walk (link, set->replaced) {
        if (nvlink.options.count || !link->stamp ||
            !nvlink_command_parse(task->arena, link->stamp->options, &stamped, &(Error){0}))
            continue;
        nvlink.options = stamped.options;
        nvlink.asks |= stamped.asks;
    }
    return nvlink;
}

static void choose_lto_and_debug(const Task *task, unsigned fallbacks, Group *group,
                                 Findings *notes) {
    // What nvcc's line does not ask for is added only where the link cannot do without.
    bool infers = !task_device_links(task);
    bool asked = group->asks & NVLINK_LTO, has_ir = false, needs_ir = false;
    vec_walk (member, group->members) {
        if (module_is_device_runtime(member->module))
            continue;
        has_ir |= module_has_kind(member->module, IMAGE_LTO);
        vec_each (target, group->targets) {
            const FatbinImage *image = member_image(member, *target);
            needs_ir |= image && image->kind == IMAGE_LTO;
            group->asks |= infers && image && image->debug ? NVLINK_DEBUG : 0;
        }
    }
    // With no IR it changes nothing, but nvlink refuses some options without it.
    bool lto = needs_ir || (asked ? has_ir || (group->asks & NVLINK_TUNES)
                                  : infers && has_ir && !(fallbacks & FALLBACK_NO_LTO));
    group->asks = (group->asks & ~(unsigned)NVLINK_LTO) | (lto ? NVLINK_LTO : 0);
    group->lto_is_inferred = lto && !asked;
    if (needs_ir && !asked && task_device_links(task))
        finding_add(notes, SEVERITY_NOTE, "added-device-link",
                    "device-linked with -dlto, since some objects have nothing but LTO code")
            ->routine = true;
}

// The order decides where data lies, and which of two weak definitions wins.
static Members in_nvlink_order(const Selection *selection, Members members) {
    Arena *arena = selection->arena;
    Files files = task_nvlink_inputs(selection->task, &selection->model);
    vec_each (input, selection->model.line.inputs)
        if (input->file->kind != FILE_SHARED)
            vec_push(arena, &files, input->file);
    PointerMap waiting = {0};
    vec_walk (member, members)
        pointer_map_put(arena, &waiting, member->module, member);
    Members ordered = {0};
    vec_walk (file, files) {
        Modules modules = units_relocatable_modules(arena, file->units);
        vec_walk (module, modules) {
            if (pointer_map_get(&waiting, module) && !unit_is_shared(module->unit))
                vec_push(arena, &ordered, pointer_map_get(&waiting, module));
            pointer_map_put(arena, &waiting, module, NULL);
        }
    }
    vec_walk (member, members)
        if (member_is_in_library(member))
            vec_push(arena, &ordered, member);
    return ordered;
}

static void choose_kernels(const Selection *selection, bool must_prune, Group *group,
                           Findings *notes) {
    bool as_nvcc = !(group->asks & (NVLINK_IGNORES_HOST_REFERENCES | NVLINK_NAMES_WHAT_IS_USED)) &&
                   pruning_is_nvccs_choice(selection);
    group->references = as_nvcc || must_prune ? pruning_lists(selection, group->members) : NULL;
    if (group->references)
        finding_add(notes, SEVERITY_NOTE, "kernels-left-out",
                    "left out the kernels that no host code refers to, %s",
                    as_nvcc ? "as nvcc does" : "since the link fails with them")
            ->routine = true;
}

static Group group_for(const Selection *selection, const ModuleSet *set, unsigned fallbacks,
                       Findings *notes) {
    Arena *arena = selection->arena;
    Archs of_replaced = {0};
    vec_walk (link, set->replaced) {
        Archs archs = link->stamp ? link->stamp->targets : device_link_archs(arena, link);
        vec_each (arch, archs)
            archs_add(arena, &of_replaced, *arch);
    }
    Members members = in_nvlink_order(selection, set->members);
    vec_walk (member, members)
        member->has_entities = registration_has_entities(member->module);
    NvlinkCommand nvlink = options_for(selection->task, set);
    Group group = {members, targets_choose(selection, members, of_replaced, notes), nvlink.asks,
                   nvlink.options};
    choose_lto_and_debug(selection->task, fallbacks, &group, notes);
    choose_kernels(selection, fallbacks & FALLBACK_PRUNE, &group, notes);
    return group;
}

static void note_new_modules(const Selection *selection, Findings *notes) {
    Arena *arena = selection->arena;
    bool by_nvcc = task_device_links(selection->task);
    Files shown = task_nvlink_inputs(selection->task, &selection->model);
    Modules bare = {0}, merged = {0}, hidden = {0};
    vec_walk (member, selection->members) {
        const Unit *unit = member->module->unit;
        if (member->covered_by || unit_is_shared(unit))
            continue;
        vec_push(arena, &bare, member->module);
        if (unit->modules.count > 1 && !unit->modules.items[0]->container.is_summary)
            vec_push(arena, &merged, member->module);
        if (model_input_of(&selection->model, unit)->named_by == ARG_LINKER &&
            !vec_holds(shown, unit->file))
            vec_push(arena, &hidden, member->module);
    }
    if (bare.count && !by_nvcc)
        finding_add(notes, SEVERITY_NOTE, "added-device-link", "device-linked %s",
                    modules_summary(arena, bare))
            ->routine = true;
    if (merged.count && by_nvcc)
        finding_add(
            notes, SEVERITY_NOTE, "merged-object",
            "device-linked each of the files merged into %s; nvlink alone reads only the first",
            modules_summary(arena, merged));
    if (hidden.count && by_nvcc)
        finding_add(notes, SEVERITY_NOTE, "hidden-archive",
                    "device-linked %s, which nvcc shows only to the host linker",
                    modules_summary(arena, hidden));
}

// Where the link object stands decides when archive members are pulled, and so the order of their
// constructors. It takes the place of one that it replaces; else it is first as with nvcc, or last,
// where it disturbs nothing.
static void plan_edits(Plan *plan) {
    const Selection *selection = &plan->selection;
    const Line *line = &selection->model.line;
    plan->object_place = line->command.args.count;
    vec_each (input, line->inputs) {
        bool replaced = false;
        vec_walk (unit, plan->replaced)
            replaced |= unit->file == input->file;
        bool is_first = task_device_links(selection->task) && input->named_by != ARG_LINKER;
        if ((replaced || is_first) && input->arg < plan->object_place)
            plan->object_place = input->arg;
        plan->is_bound_by_script |=
            replaced && input->from_script && input->file->kind == FILE_OBJECT;
        if (replaced && input->file->kind == FILE_OBJECT)
            vec_push(selection->arena, &plan->edits, {EDIT_REMOVE, input->arg});
    }
    // A program exports only what the libraries on its line ask for, and these may be further away.
    vec_walk (module, selection->model.taken_in)
        edits_append(selection->arena, &plan->edits, &line->command, ARG_LINKER,
                     text_format(selection->arena, "--export-dynamic-symbol=" REGISTER_PREFIX "%s",
                                 module->id));
}

Plan plan_make(const Task *task, const Model *model, const Fallbacks *fallbacks) {
    Plan plan = {.notes.arena = task->arena};
    plan.selection = select_modules(task, model, fallbacks, &plan.notes);
    Grouping grouping = groups_form(&plan.selection, fallbacks, &plan.notes);
    plan.replaced = grouping.replaced;
    plan.has_pointer_ties = grouping.has_pointer_ties || plan.selection.has_pointer_ties;
    vec_each (set, grouping.sets)
        vec_push(task->arena, &plan.groups,
                 group_for(&plan.selection, set, fallbacks->steps, &plan.notes));
    note_new_modules(&plan.selection, &plan.notes);
    libraries_report(&plan.selection, &plan.notes);
    plan_edits(&plan);
    return plan;
}

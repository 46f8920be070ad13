#include "link/link.h"

#include "base/file.h"
#include "base/scratch.h"
#include "link/bitcode.h"
#include "link/doubts.h"
#include "link/dry_run.h"
#include "link/host/dependency_file.h"
#include "link/host/host_link.h"
#include "link/host/host_plan.h"
#include "link/host/rewrite.h"
#include "link/host/runtimes.h"
#include "link/object/link_object.h"
#include "link/preload.h"
#include "link/scan.h"
#include "link/source_faults.h"
#include "link/sources.h"
#include "link/timings.h"

#include <unistd.h>

// The user's command. Only this file sees it as it was given.
typedef struct {
    Task task;
    Strings argv;
    Command command; // Its host link.
    Findings *findings;
    Model start; // Of nothing yet. It holds the files that have been read.
    Background *preloading;
} Link;

// The selection decides about the link objects, so the first model is without them.
static const Assumptions BEFORE_PLANNING = {.without_link_objects = true, .second_pass = true};

static void preload(void *context) {
    const Link *link = context;
    preload_nvcc_inputs(&link->start, link->task.nvcc->inputs, link->preloading);
}

// Afterwards `command.links` is false for a command that is not for us, as for a lone device link.
static bool read_command(Link *link, Error *error) {
    Arena *arena = link->task.arena;
    Invocation invocation = invocation_of(link->argv);
    if (invocation.kind != TOOL_NVCC)
        return invocation.kind == TOOL_OTHER ||
               command_parse(arena, invocation.tool, invocation.arguments, &link->command, error);
    NvccCommand *nvcc = NEW(arena, NvccCommand);
    NvccSteps *steps = NEW(arena, NvccSteps);
    if (!nvcc_command_parse(arena, invocation, nvcc, error))
        return false;
    link->task.nvcc = nvcc;
    if (nvcc->mode != NVCC_LINKS_NOTHING &&
        nvcc_steps_ask(arena, nvcc, (Meanwhile){preload, link}, steps)) {
        link->task.steps = steps;
        link->command = steps->host;
    } else {
        link->task.nvcc = NULL; // If nvcc rejects the command, it had best say why itself.
    }
    return true;
}

// The line with all that the compiler driver adds, if it will say.
static Line with_driver(const Link *link, Line line) {
    if (line.driver.known || task_is_device_only(&link->task))
        return line;
    Driver driver = driver_probe(link->task.arena, &link->command);
    timings_lap("ask the compiler driver");
    return line_read(link->start.files, &link->command, &driver);
}

static bool run_as_given(const Link *link, bool quietly) {
    Arena *arena = link->task.arena;
    if (link->task.options->dry_run) {
        dry_run_print_line(arena, "run", words_join(arena, link->argv));
        return true;
    }
    return host_link_run(arena, &(Child){link->argv, .capture = quietly}, link->command.output);
}

// With a doubt, tries the user's command. What it prints is shown only if it works.
static bool works_despite(const Link *link, const char *doubt) {
    Arena *arena = link->task.arena;
    const char *output = link->command.output;
    Child child = {link->argv, .capture = true};
    if (!doubt || link->task.options->dry_run || process_interrupted() ||
        !host_link_run(arena, &child, output))
        return false;
    if (output_lacks_device_code(arena, output)) {
        unlink(output);
        return false;
    }
    fputs(child.output, stderr);
    finding_add(link->findings, SEVERITY_NOTE, "device-link-skipped",
                "ran the link as it was given, since it works and %s", doubt)
        ->routine = true;
    return true;
}

// Compiles the sources, if there are any, and reads the line with their objects.
static bool compile_sources(const Link *link, Line *line, bool quietly, Error *fault) {
    if (!line->has_sources)
        return true;
    Command command = link->command;
    command.args = (Args){0};
    vec_append(link->task.arena, &command.args, link->command.args);
    bool compiled = sources_compile(&link->task, &line->driver, quietly, &command, fault);
    // gcc takes a .cu file for a linker script, so compiling it succeeds and gives nothing.
    if (!fault->message[0] && (compiled || link->task.nvcc) &&
        source_faults_report(&link->task, &command, link->findings))
        return false;
    if (!compiled)
        return false;
    *line = line_read(link->start.files, &command, &line->driver);
    return true;
}

// Nothing is read further unless the link fails.
static LinkStatus link_without_cuda(const Link *link, Line line) {
    if (run_as_given(link, false))
        return LINK_DONE;
    if (process_interrupted())
        return LINK_FAILED;
    background_wait(link->preloading);
    line = with_driver(link, line);
    if (!compile_sources(link, &line, true, &(Error){0}))
        return LINK_FAILED;
    return diagnose(&link->task, model_of_line(&link->start, line, &(Assumptions){0}),
                    OUTCOME_HOST_LINK_FAILED, link->findings);
}

static LinkStatus link_for_other_machine(const Link *link, const File *file) {
    Finding *note =
        finding_add(link->findings, SEVERITY_NOTE, "other-machine",
                    "ran the link as it was given, since %s is not for x86-64", file->label);
    finding_cite(note, (Evidence){.role = "input", .file = file->label});
    finding_fix(note, "nothing, if the link works; cuweld neither repairs nor checks such links");
    return run_as_given(link, false) ? LINK_DONE : LINK_FAILED;
}

// The model that every plan starts from.
static Model first_model(const Link *link, Line line) {
    const Model *start = &link->start;
    preload_line(start, &line, link->preloading);
    Model model = model_of_line(start, line, &BEFORE_PLANNING);
    background_wait(link->preloading);
    Edits edits =
        line.command.links ? runtimes_locate(&link->task, &model, link->findings) : (Edits){0};
    if (edits.count)
        model = model_of_line(start, line_edited(start->files, &line, edits), &BEFORE_PLANNING);
    timings_lap("read the inputs");
    Strings needs = line.command.links ? bitcode_needs(&model) : (Strings){0};
    vec_append(start->arena, &model.line.roots, needs);
    return needs.count ? model_of_line(start, model.line, &BEFORE_PLANNING) : model;
}

static bool has_damaged_device_code(const Model *model) {
    bool is_device_only = !model->line.command.links;
    vec_walk (unit, model->units)
        if (unit->problem && (is_device_only || elf_section_named(&unit->elf, RELOCATABLE_SECTION)))
            return true;
    vec_each (input, model->line.inputs)
        if (input->file->problem && (is_device_only || !input->file->bytes.size))
            return true;
    vec_walk (file, model->files->all)
        if (file->problem && file->kind == FILE_TEXT) // A linker might follow it for ever.
            return true;
    return false;
}

// Whether the user's command could link without any device link of ours.
static bool plan_is_optional(const Plan *plan) {
    const Selection *selection = &plan->selection;
    bool all_covered = true;
    vec_walk (member, selection->members)
        all_covered &= member->covered_by || member_is_in_library(member);
    vec_walk (existing, selection->existing)
        if (existing->link->stamp && existing->link->stamp->deferred)
            return false;
    return !task_is_device_only(selection->task) &&
           (all_covered || (selection->model.line.shared && !task_device_links(selection->task)));
}

static void note_skipped(const Link *link, const Plan *plan, Severity severity, const char *reason,
                         const char *fix) {
    Finding *finding = finding_add(link->findings, severity, "device-link-skipped",
                                   "ran the link as it was given, since %s", reason);
    vec_walk (repair, plan->notes.list)
        finding_cite(finding, (Evidence){.role = "not done", .detail = repair->message});
    finding_fix(finding, "%s", fix);
}

static LinkStatus fail_device_link(const Link *link, const Attempt *attempt) {
    const Images *images = &attempt->images;
    bool is_optional =
        plan_is_optional(&attempt->plan) && (!images->is_final || images->lacks_nvlink);
    LinkStatus status = diagnose_device_link(&link->task, attempt, is_optional, link->findings);
    if (!is_optional || status != LINK_FAILED || process_interrupted())
        return status;
    note_skipped(link, &attempt->plan, images->lacks_nvlink ? SEVERITY_NOTE : SEVERITY_WARNING,
                 images->lacks_nvlink ? "there is no toolkit for a device link"
                                      : "the device link that cuweld wanted failed",
                 !images->lacks_nvlink && attempt->plan.selection.model.line.shared
                     ? "mend the error above; until then the library loads only into a program "
                       "that cuweld links, and that defines what is missing"
                     : "use the toolkit that compiled the objects, and mend any error shown above");
    return run_as_given(link, false) ? LINK_DONE : LINK_FAILED;
}

static LinkStatus write_link_object(const Link *link, const Attempt *attempt) {
    Arena *arena = link->task.arena;
    const Plan *plan = &attempt->plan;
    const char *output = link->command.output;
    if (link->task.options->dry_run) {
        dry_run_print_plan(plan);
        dry_run_print_line(arena, "write", output);
        return LINK_DONE;
    }
    if (attempt->is_deferred)
        finding_add(link->findings, SEVERITY_NOTE, "deferred-device-link",
                    "%s lacks some device symbols, so the final `cuweld link` will complete it",
                    output)
            ->routine = true;
    Rope object;
    Error fault;
    const char *real = path_real(arena, output); // As with nvcc, a symbolic link stays one.
    process_catch_signals();
    if (!link_object_make(plan, attempt->images.entries, &object, &fault) ||
        (!file_replace_rope(arena, real ? real : output, object, &fault) &&
         !fail(&fault, "cannot write %s: %s", output, fault.message)))
        return diagnose_fault(&fault, link->findings);
    timings_lap("write the link object");
    return diagnose(&link->task, plan->selection.model, OUTCOME_NOT_LINKED, link->findings);
}

// A failure that the model does not explain may be ours: we may have misread the line.
static LinkStatus fail_host_link(const Link *link, const Plan *plan, const Model *model,
                                 bool was_edited, size_t findings_before) {
    Findings *findings = link->findings;
    LinkStatus status = diagnose(&link->task, *model, OUTCOME_HOST_LINK_FAILED, findings);
    if (!was_edited || findings_fail(findings, false) || process_interrupted() ||
        host_link_may_lack_room(model->arena, link->command.output) ||
        !(task_device_links(&link->task) || plan_is_optional(plan)) || !run_as_given(link, true))
        return status;
    findings->list.count = findings_before;
    bool had_repairs = false;
    vec_walk (note, plan->notes.list)
        had_repairs |= !note->routine;
    note_skipped(link, plan, had_repairs ? SEVERITY_WARNING : SEVERITY_NOTE,
                 "the link that cuweld made of it failed",
                 "the errors above are those of cuweld's attempt, not of your command; --verbose "
                 "shows both");
    return LINK_DONE;
}

static LinkStatus link_on_host(const Link *link, const Attempt *attempt, size_t findings_before) {
    const Task *task = &link->task;
    const Plan *plan = &attempt->plan;
    Arena *arena = task->arena;
    Error fault = {0};
    Rope object;
    const char *path = NULL;
    if ((plan->groups.count || task_device_links(task)) &&
        !(link_object_make(plan, attempt->images.entries, &object, &fault) &&
          (path = scratch_write(arena, "cuweld-link.o", object, &fault))))
        return diagnose_fault(&fault, link->findings);
    timings_lap("write the link object");
    Model model = host_plan_apply(plan, path, link->findings);
    Command command = command_edited(arena, &model.line.command, model.line.edits);
    if (!task->options->dry_run && !rewrite_inputs(&model, plan->replaced, task->options->slim,
                                                   &command, link->findings, &fault))
        return diagnose_fault(&fault, link->findings);
    timings_lap("repair the host link");

    // nvcc would follow our device link with one of its own, so we run its host compiler instead.
    bool is_edited = task->nvcc || model.line.edits.count;
    vec_each (arg, command.args)
        is_edited |= arg->label != NULL;
    if (task->options->dry_run) {
        dry_run_print_plan(plan);
        dry_run_print_line(
            arena, "run",
            words_join(arena, is_edited ? command_argv(arena, &command) : link->argv));
        return LINK_DONE;
    }
    Child child = {link->argv};
    if (is_edited && !host_link_prepare(arena, &command, &child, &fault))
        return diagnose_fault(&fault, link->findings);
    Diagnosis diagnosis = {model, plan, link->findings};
    child.meanwhile = (Meanwhile){diagnose_inputs, &diagnosis};
    if (!host_link_run(arena, &child, command.output))
        return fail_host_link(link, plan, &model, is_edited && !child.signal, findings_before);
    if (!host_link_verify(arena, command.output, &fault) ||
        !dependency_file_mend(arena, model.line.dependency_file, &command, &fault))
        return diagnose_fault(&fault, link->findings);
    diagnose_output(&diagnosis);
    return LINK_DONE;
}

static LinkStatus link_with_cuda(const Link *link, Line line) {
    const Task *task = &link->task;
    Error fault = {0};
    // Only nvcc can write what -keep asks for, and print what CMake reads from -v. Its output is
    // then replaced by ours.
    unsigned extras = task->nvcc ? task->nvcc->roles & (NVCC_KEEPS_FILES | NVCC_SHOWS_STEPS) : 0;
    if (extras && !task->options->dry_run)
        run_as_given(link, !(extras & NVCC_SHOWS_STEPS));
    line = with_driver(link, line);
    const char *doubt = scan_foreign_input(&line) ? NULL : doubt_about_driver(task, &line);
    if (works_despite(link, doubt))
        return LINK_DONE;
    size_t findings_before = link->findings->list.count;
    if (!compile_sources(link, &line, false, &fault)) {
        // nvcc's options are all known, so its compile fails in either form.
        if (doubt || task->nvcc || !works_despite(link, "its sources do not compile on their own"))
            return diagnose_fault(&fault, link->findings);
        link->findings->list.count = findings_before;
        return LINK_DONE;
    }
    const File *foreign = scan_foreign_input(&line);
    if (foreign)
        return link_for_other_machine(link, foreign);
    Model model = first_model(link, line);
    if (!doubt && works_despite(link, doubt = doubt_about_inputs(task, &model)))
        return LINK_DONE;
    if (has_damaged_device_code(&model))
        return diagnose(task, model, OUTCOME_DEVICE_LINK_FAILED, link->findings);

    Attempt attempt = attempts_run(task, &model);
    if (!doubt && works_despite(link, doubt_about_plan(&attempt.plan)))
        return LINK_DONE;
    if (!attempt.images.linked && !attempt.is_deferred)
        return fail_device_link(link, &attempt);
    if (attempt.plan.is_bound_by_script) {
        note_skipped(link, &attempt.plan, SEVERITY_WARNING,
                     "a linker script names the device link that cuweld would replace",
                     "make that device link again, or move it from the script to the command line");
        return run_as_given(link, false) ? LINK_DONE : LINK_FAILED;
    }
    fputs(attempt.images.messages, stderr);
    vec_append(task->arena, &link->findings->list, attempt.plan.notes.list);
    return task_is_device_only(task) ? write_link_object(link, &attempt)
                                     : link_on_host(link, &attempt, findings_before);
}

static LinkStatus link_any(const Link *link) {
    const Task *task = &link->task;
    Strings refused = task->nvcc ? task->nvcc->refused : (Strings){0};
    if (refused.count)
        finding_fix(finding_add(link->findings, SEVERITY_NOTE, "host-flags",
                                "kept %s from nvcc, which would refuse %s",
                                strings_summary(task->arena, refused),
                                refused.count > 1 ? "them" : "it"),
                    "without cuweld, pass host flags through -Xcompiler or -Xlinker");
    if (sources_use_standard_input(&link->command))
        process_repeat_input();

    // Most links have no CUDA, and can be told without asking the driver.
    Line line = line_read(link->start.files, &link->command, &(Driver){0});
    if (scan_needs_driver(&line))
        line = with_driver(link, line);
    // With nvcc any source may be CUDA, and only we can keep its flags in their places.
    bool is_ours = task_is_device_only(task) || refused.count || (task->nvcc && line.has_sources) ||
                   scan_finds_cuda(task->arena, &line);
    timings_lap("read the command");
    return is_ours ? link_with_cuda(link, line) : link_without_cuda(link, line);
}

// A strict link that fails leaves no output, so that the build does not take it for up to date.
static LinkStatus apply_policy(const Link *link, LinkStatus status) {
    const LinkOptions *options = link->task.options;
    findings_allow(link->findings, options->allowed_rules);
    // An output without its device code is not the one that was asked for.
    bool is_refused = findings_have(link->findings, "offload-not-linked") ||
                      (options->strict && findings_fail(link->findings, true));
    if (status != LINK_DONE || !is_refused)
        return status;
    if (!options->dry_run && file_is_regular(link->command.output))
        unlink(link->command.output);
    return LINK_FAILED;
}

int link_run(const LinkOptions *options, Strings argv, Findings *findings) {
    Arena *arena = findings->arena;
    timings_start();
    Link link = {{arena, options, .search = NEW(arena, ToolkitSearch)},
                 argv,
                 .findings = findings,
                 model_start(arena),
                 NEW(arena, Background)};
    link.start.gpus = options->gpus;
    link.start.threads = options->jobs;
    Error error;
    if (!read_command(&link, &error)) {
        finding_fix(finding_add(findings, SEVERITY_ERROR, "unreadable-input", "%s", error.message),
                    "correct that file, or give its arguments on the command line");
        return LINK_UNREADABLE_INPUT;
    }
    if (!link.command.links && !link.task.nvcc) {
        background_wait(link.preloading);
        return options->dry_run ? !run_as_given(&link, false) : process_replace(arena, argv);
    }
    LinkStatus status = link_any(&link);
    background_wait(link.preloading);
    if (options->timings)
        timings_print(stderr);
    return (int)apply_policy(&link, status);
}

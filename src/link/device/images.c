#include "link/device/images.h"

#include "base/file.h"
#include "base/process.h"
#include "link/device/nvlink.h"
#include "link/device/translator.h"
#include "link/timings.h"
#include "nvidia/releases.h"

// Unlike nvcc we compress even a small image, which pays for our stamp and tables.
static Compression compression_for(const Task *task, const Model *model) {
    Compression compression = task->nvcc ? task->steps->compression : (Compression){0};
    unsigned major = task->nvcc ? task->steps->version / 10 : 0;
    ImagePacking usual = release_of(major ? major : model_cuda_major(model))->packing;
    compression.drivers_may_lack_zstd = usual != PACKED_ZSTD;
    if (!task->nvcc || !task->steps->names_packing)
        compression.packing = usual;
    return compression;
}

static DeviceLinkResult link_with_own(const Task *task, const ImageJob *job,
                                      Translator *translator) {
    const Group *group = job->group;
    unsigned asks = group->asks;
    if (asks & (NVLINK_LTO | NVLINK_NAMES_WHAT_IS_USED | NVLINK_TUNES | NVLINK_IS_UNPREDICTABLE))
        return (DeviceLinkResult){DEVICE_LINK_HANDED_OVER,
                                  .reason = asks & NVLINK_LTO ? "it needs link-time optimisation"
                                                              : "it has options for nvlink alone"};
    DeviceLinkRequest request = {.target = job->target,
                                 .toolkit = task->nvcc ? task->steps->version : 0,
                                 .threads = task->options->jobs,
                                 .debug = asks & NVLINK_DEBUG,
                                 .keep_device_runtime = true,
                                 .report_target = group->targets.count > 1,
                                 .quiet_about_stack = asks & NVLINK_QUIET_ABOUT_STACK,
                                 .translator = translator,
                                 .keep_machine_code = task->options->keep_machine_code,
                                 .verbose = asks & NVLINK_VERBOSE};
    for (size_t i = 0; i < group->members.count; i++) {
        Module *module = group->members.items[i]->module;
        const FatbinImage *image = member_image(group->members.items[i], job->target);
        if (image)
            vec_push(
                task->arena, &request.inputs,
                {.name = text_printable(task->arena, unit_name(module->unit)),
                 .code = container_fatbin(&module->container)->bytes,
                 .fatbin = container_fatbin(&module->container),
                 .unpacked = image->kind == IMAGE_CUBIN
                                 ? container_contents(&module->container, image)
                                 : (Bytes){0},
                 .host_references = group->references ? group->references[i] : (HostReferences){0},
                 .is_device_runtime = module_is_device_runtime(module)});
    }
    DeviceLinkResult result = device_link(task->arena, &request);
    if (result.status == DEVICE_LINK_DONE && *result.messages &&
        (asks & (NVLINK_QUIET | NVLINK_FAILS_ON_WARNINGS)))
        return (DeviceLinkResult){DEVICE_LINK_HANDED_OVER,
                                  .reason = "an option says what to do with its warnings"};
    return result;
}

typedef struct {
    const Task *task;
    const Model *model;
} ToolkitNeed;

static const Toolkit *find_toolkit(const void *need) {
    return task_toolkit(((const ToolkitNeed *)need)->task, ((const ToolkitNeed *)need)->model);
}

// Returns whether the job is for nvlink.
static bool try_own(const Task *task, const Model *model, DeviceLinker linker, ImageJob *job,
                    Images *images) {
    Arena *arena = task->arena;
    KernelTranslator translator = {.arena = arena,
                                   .find_toolkit = find_toolkit,
                                   .context = &(ToolkitNeed){task, model},
                                   .uses_cache = !task->options->no_cache,
                                   .jobs = task->options->jobs};
    DeviceLinkResult result = link_with_own(task, job, translator_start(&translator, linker));
    const char *summary = translator_summary(&translator, job->target);
    if (summary)
        process_say(summary);
    const char *target = arch_name(arena, job->target);
    bool is_handed_over = result.status == DEVICE_LINK_HANDED_OVER;
    if (is_handed_over && linker != DEVICE_LINKER_OWN) {
        process_say(text_format(arena, "nvlink links for %s: %s", target, result.reason));
        job->handed_over = result.reason;
        return true;
    }
    job->linked = result.status == DEVICE_LINK_DONE;
    job->cubin = result.cubin;
    job->compatibility = result.compatibility;
    job->has_own_schedule = result.kept_machine_code;
    job->messages = job->linked || result.status == DEVICE_LINK_REFUSED
                        ? result.messages
                        : text_format(arena, "cuweld: error: cannot link for %s%s: %s\n", target,
                                      is_handed_over ? " with --device-linker own" : "",
                                      text_printable(arena, result.reason));
    images->was_refused |= !job->linked && !is_handed_over;
    images->is_final |= is_handed_over;
    return linker == DEVICE_LINKER_BOTH;
}

// `theirs` is the same job after nvlink has done it.
static void compare(Arena *arena, const ImageJob *ours, ImageJob *theirs, Images *images) {
    Error difference;
    if (ours->linked != theirs->linked)
        error_set(&difference, "only %s links them", ours->linked ? "cuweld" : "nvlink");
    else if (!ours->linked ||
             (ours->has_own_schedule ? device_images_equal_but_schedule : device_images_equal)(
                 rope_join(arena, ours->cubin), theirs->cubin.items[0], &difference))
        return;
    theirs->messages = text_format(
        arena, "%scuweld: error: the two device linkers differ for %s: %s\n", theirs->messages,
        arch_name(arena, ours->target), text_printable(arena, difference.message));
    theirs->linked = false;
    images->is_final = true;
}

static Rope pack(const Task *task, const ImageJob *job) {
    Arena *arena = task->arena;
    Bytes start = job->cubin.items[0];
    ElfFile elf;
    const ElfSection *compatibility =
        job->cubin.count == 1 && elf_read(arena, start, &elf, &(Error){0})
            ? elf_section_named(&elf, ".nv.compat")
            : NULL;
    return fatbin_entry(
        arena,
        &(FatbinCubin){.arch = job->label,
                       .cubin = job->cubin,
                       .compatibility = compatibility ? compatibility->bytes : job->compatibility,
                       .compression = job->compression,
                       .debug = job->group->asks & NVLINK_DEBUG,
                       .abi = (uint16_t)bytes_uint(start, EI_ABIVERSION, 1)},
        task->options->jobs);
}

static ImageJobs jobs_of(const Task *task, const Plan *plan) {
    ImageJobs jobs = {0};
    vec_each (group, plan->groups) {
        vec_each (target, group->targets) {
            bool has_code = false;
            vec_walk (member, group->members)
                has_code |= member_image(member, *target) != NULL;
            ImageJob *job = NEW(task->arena, ImageJob);
            bool is_plain = task->nvcc && task->steps->links_plainly;
            *job =
                (ImageJob){group, is_plain ? (Arch){target->number, 0} : *target,
                           compression_for(task, &plan->selection.model), *target, .messages = ""};
            if (has_code)
                vec_push(task->arena, &jobs, job);
        }
    }
    return jobs;
}

// Reading a few bytes of a file maps many, and linking and compression each need that room.
static void release_inputs(const Plan *plan) {
    vec_walk (file, plan->selection.model.files->all)
        file_release_pages(file->bytes);
}

Images images_link(const Task *task, const Plan *plan, DeviceLinker linker) {
    Arena *arena = task->arena;
    Images images = {.entries = NEW_ARRAY(arena, Rope, plan->groups.count), .messages = ""};
    ImageJobs jobs = jobs_of(task, plan), for_nvlink = {0};
    ImageJob *ours = NEW_ARRAY(arena, ImageJob, jobs.count);
    release_inputs(plan);
    for (size_t i = 0; i < jobs.count; i++) {
        ImageJob *job = jobs.items[i];
        if (linker != DEVICE_LINKER_NVLINK &&
            !try_own(task, &plan->selection.model, linker, job, &images))
            continue;
        ours[i] = *job;
        *job = (ImageJob){job->group, job->target,    job->compression,
                          job->label, .messages = "", .handed_over = job->handed_over};
        vec_push(arena, &for_nvlink, job);
    }
    timings_lap("device link");

    const Toolkit *toolkit = for_nvlink.count ? task_toolkit(task, &plan->selection.model) : NULL;
    bool uses_cache = toolkit && !task->options->no_cache && linker != DEVICE_LINKER_BOTH;
    Cache cache = uses_cache ? cache_open(arena) : (Cache){arena};
    images.lacks_nvlink = for_nvlink.count && !toolkit;
    if (toolkit)
        images.is_final |=
            nvlink_run(task, toolkit, uses_cache ? &cache : NULL, for_nvlink, &images.fault);
    for (size_t i = 0; toolkit && i < jobs.count; i++)
        if (ours[i].linked || (ours[i].messages && *ours[i].messages))
            compare(arena, &ours[i], jobs.items[i], &images);
    images.was_refused &= linker == DEVICE_LINKER_AUTO;
    images.is_final |= images.lacks_nvlink || images.fault.message[0] || process_interrupted();

    release_inputs(plan);
    arena_trim(arena);
    images.linked = !images.is_final;
    vec_walk (job, jobs) {
        if (job->linked && !job->entry.count)
            job->entry = pack(task, job);
        if (job->linked && job->cache_key)
            cache_put(&cache, job->cache_key, job->entry, job->messages);
        images.linked &= job->linked;
        images.messages = text_format(arena, "%s%s", images.messages, nvlink_messages(arena, job));
        vec_append(arena, &images.entries[job->group - plan->groups.items], job->entry);
    }
    cache_trim(&cache);
    timings_lap("compress the images");
    return images;
}

#include "link/device/nvlink.h"

#include "base/file.h"
#include "base/process.h"
#include "base/scratch.h"
#include "base/words.h"
#include "format/elf_writer.h"
#include "link/object/startup/table.h"
#include "link/plan/pruning.h"
#include "link/timings.h"

// nvlink's messages name its inputs. They are numbered within the group, so that a message from the
// cache holds for any link that hits the entry.
#define INPUT_STEM "cuweld-input-"
// nvlink knows the device runtime by its name, and complains of it under another (-ewp, LTO).
#define RUNTIME_TAIL ".cudadevrt.o"

typedef struct {
    Arena *arena;
    const Toolkit *toolkit;
    Error *fault;
    PointerMap folders, digests; // By group.
    const char *nvvm_folder;
} Runner;

static Strings options_of(Arena *arena, const ImageJob *job) {
    const Group *group = job->group;
    Strings options = {0};
    strings_add(arena, &options, "-m64",
                text_format(arena, "--arch=%s", arch_name(arena, job->target)));
    if (group->targets.count > 1)
        vec_push(arena, &options, "-report-arch");
    if (group->asks & NVLINK_DEBUG)
        vec_push(arena, &options, "-g");
    if (group->asks & NVLINK_LTO)
        vec_push(arena, &options, "-dlto");
    // The plan has the device runtime only if it is needed.
    if (!(group->asks & NVLINK_KEEPS_DEVICE_RUNTIME))
        vec_push(arena, &options, "-keep-system-libraries");
    vec_append(arena, &options, group->options);
    return options;
}

static const char *digest_of(const Runner *runner, const Group *group) {
    Arena *arena = runner->arena;
    Buffer all = {.arena = arena};
    buffer_add_text(&all, cache_describe_file(arena, runner->toolkit->nvlink));
    if (group->asks & NVLINK_LTO)
        buffer_add_text(&all, cache_describe_file(arena, toolkit_nvvm_library(runner->toolkit)));
    for (size_t i = 0; i < group->members.count; i++) {
        Container *container = &group->members.items[i]->module->container;
        buffer_add_string(&all, cache_key(arena, container_fatbin(container)->bytes));
        for (size_t list = 0; group->references && list < KERNEL_LISTS; list++)
            buffer_add_string(&all, cache_key(arena, group->references[i].kernels[list]));
    }
    return cache_key(arena, buffer_bytes(&all));
}

static const char *key_of(Runner *runner, const ImageJob *job) {
    Arena *arena = runner->arena;
    void **digest = pointer_map_slot(arena, &runner->digests, job->group);
    *digest = *digest ? *digest : (void *)digest_of(runner, job->group);
    return cache_key(arena,
                     bytes_of_text(text_format(
                         arena, "%s %s %d %d %s", (const char *)*digest,
                         arch_name(arena, job->label), (int)job->compression.packing,
                         (int)job->compression.effort, words_join(arena, options_of(arena, job)))));
}

static bool write_input(const char *path, const Group *group, size_t place, Error *fault) {
    Arena arena = {0};
    ElfWriter elf = elf_writer_start(&arena, EM_X86_64, "module");
    Bytes container = container_fatbin(&group->members.items[place]->module->container)->bytes;
    ElfOutputSection *code =
        elf_writer_section(&elf, RELOCATABLE_SECTION, SHT_PROGBITS, SHF_ALLOC, 8);
    code->borrowed = rope_of(&container);
    ElfOutputSection *wrapper =
        elf_writer_section(&elf, WRAPPER_SECTION, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
    buffer_add(&wrapper->contents,
               &(Wrapper){.magic = WRAPPER_MAGIC_NUMBER, .version = WRAPPER_OF_MODULE},
               sizeof(Wrapper));
    elf_writer_pointer(&elf, wrapper, offsetof(Wrapper, container), code->symbol, 0);
    buffer_add_string(
        &elf_writer_section(&elf, MODULE_ID_SECTION, SHT_PROGBITS, SHF_ALLOC, 1)->contents,
        text_format(&arena, "_%zu", place));
    for (size_t i = 0; group->references && i < KERNEL_LISTS; i++) {
        Bytes list = group->references[place].kernels[i];
        buffer_add(&elf_writer_section(&elf, KERNEL_LIST_SECTIONS[i], SHT_PROGBITS, SHF_ALLOC, 1)
                        ->contents,
                   list.data, list.size);
    }
    Bytes object = rope_join(&arena, elf_writer_finish(&elf)); // One write, not twenty.
    bool written =
        file_write(path, object, fault) || fail(fault, "cannot write %s: %s", path, fault->message);
    arena_free(&arena);
    return written;
}

static const char *input_name(Arena *arena, const char *folder, const Group *group, size_t place) {
    bool is_runtime = module_is_device_runtime(group->members.items[place]->module);
    return text_format(arena, "%s" INPUT_STEM "%zu%s", folder, place,
                       is_runtime ? RUNTIME_TAIL : ".o");
}

// The folder in which the group's inputs are written, or null.
static const char *folder_of(Runner *runner, const Group *group) {
    const char *folder = pointer_map_get(&runner->folders, group);
    if (folder || !(folder = scratch_path(runner->arena, "", runner->fault)))
        return folder;
    for (size_t i = 0; i < group->members.count; i++)
        if (!write_input(input_name(runner->arena, folder, group, i), group, i, runner->fault))
            return NULL;
    pointer_map_put(runner->arena, &runner->folders, group, folder);
    return folder;
}

static const char *output_of(Arena *arena, const char *folder, const ImageJob *job) {
    return text_format(arena, "%s%s.cubin", folder, arch_name(arena, job->label));
}

// nvlink may write its command line into the cubin, so it runs in our folder, with short names.
// But options that we do not know may name the user's files.
static bool prepare(Runner *runner, const ImageJob *job, Child *child) {
    enum { MOST_WORDS_ON_A_LINE = 1000 };
    Arena *arena = runner->arena;
    const Group *group = job->group;
    const char *folder = folder_of(runner, group);
    if (!folder)
        return false;
    bool stays_here = group->asks & NVLINK_IS_UNPREDICTABLE;
    const char *prefix = stays_here ? folder : "";
    Strings words = options_of(arena, job);
    for (size_t i = 0; i < group->members.count; i++)
        if (member_image(group->members.items[i], job->target))
            vec_push(arena, &words, input_name(arena, prefix, group, i));
    strings_add(arena, &words, "-o", output_of(arena, prefix, job));

    *child = (Child){.folder = stays_here ? NULL : folder, .capture = true};
    vec_push(arena, &child->argv, runner->toolkit->nvlink);
    const char *stand_in = (group->asks & NVLINK_LTO) && !runner->nvvm_folder
                               ? scratch_path(arena, "nvvm", &(Error){0})
                               : NULL;
    if (stand_in)
        runner->nvvm_folder = toolkit_nvvm_folder(runner->toolkit, stand_in);
    if ((group->asks & NVLINK_LTO) && runner->nvvm_folder)
        vec_push(arena, &child->argv, text_format(arena, "-nvvmpath=%s", runner->nvvm_folder));
    if (words.count <= MOST_WORDS_ON_A_LINE) {
        vec_append(arena, &child->argv, words);
        return true;
    }
    const char *name = arch_name(arena, job->label);
    strings_add(arena, &child->argv, "--options-file", text_format(arena, "%s%s", prefix, name));
    return file_write(path_join(arena, folder, name), bytes_of_text(words_join(arena, words)),
                      runner->fault);
}

// nvlink passes over what it does not understand without a word, and that must not reach a program.
static const char *lost_kernel(Arena *arena, const ImageJob *job, const Cubin *linked) {
    const Group *group = job->group;
    Map present = {0};
    vec_each (symbol, linked->symbols)
        map_put(arena, &present, symbol->name, symbol);
    for (size_t i = 0; i < group->members.count && !(group->asks & NVLINK_NAMES_WHAT_IS_USED);
         i++) {
        Module *module = group->members.items[i]->module;
        const FatbinImage *image = member_image(group->members.items[i], job->target);
        const DeviceCode *code = image && !module_is_device_runtime(module)
                                     ? container_code(&module->container, image)
                                     : NULL;
        for (size_t at = 0; code && at < code->symbols.count; at++) {
            const DeviceSymbol *symbol = code->symbols.items[at];
            if (symbol->kind == DEVICE_KERNEL && symbol->defined &&
                !map_get(&present, symbol->name) &&
                (!group->references || pruning_keeps(&group->references[i], symbol->name)))
                return symbol->name;
        }
    }
    return NULL;
}

static void collect(Runner *runner, ImageJob *job, const Child *child) {
    Arena *arena = runner->arena;
    const char *folder = folder_of(runner, job->group), *path = output_of(arena, folder, job);
    job->messages = text_replace(arena, child->output, folder, "");
    if (child->signal && !process_interrupted())
        job->messages = text_format(arena, "%s%s\n", job->messages,
                                    nvlink_describe_signal(arena, child, job->handed_over));
    Error error;
    Bytes bytes;
    Cubin cubin;
    if (child->status != 0)
        return;
    if (!file_map(arena, path, &bytes, NULL, &error) || !cubin_read(arena, bytes, &cubin, &error)) {
        error_set(runner->fault, "cannot read what nvlink wrote to %s: %s", path, error.message);
        return;
    }
    const char *lost = lost_kernel(arena, job, &cubin);
    if (lost)
        job->messages = text_format(
            arena,
            "%scuweld: nvlink reported no error, but its output for %s lacks the kernel %s\n",
            job->messages, arch_name(arena, job->target), text_printable(arena, lost));
    vec_push(arena, &job->cubin, bytes);
    job->linked = !lost;
}

// Later architectures take longer.
static int latest_first(const void *left, const void *right) {
    const ImageJob *a = *(ImageJob *const *)left, *b = *(ImageJob *const *)right;
    return (a->target.number < b->target.number) - (a->target.number > b->target.number);
}

bool nvlink_run(const Task *task, const Toolkit *toolkit, Cache *cache, ImageJobs jobs,
                Error *fault) {
    Runner runner = {task->arena, toolkit, fault};
    ImageJobs missing = {0};
    vec_walk (job, jobs) {
        const char *key =
            cache && !(job->group->asks & NVLINK_IS_UNPREDICTABLE) ? key_of(&runner, job) : NULL;
        Bytes entry;
        job->linked = key && cache_get(cache, key, &entry, &job->messages);
        if (job->linked)
            vec_push(task->arena, &job->entry, entry);
        job->cache_key = job->linked ? NULL : key;
        if (!job->linked)
            vec_push(task->arena, &missing, job);
    }
    timings_lap("look in the cache");
    vec_sort(&missing, latest_first);
    Child *children = NEW_ARRAY(task->arena, Child, missing.count);
    for (size_t i = 0; i < missing.count; i++)
        if (!prepare(&runner, missing.items[i], &children[i]))
            return false;
    // Several targets would write one side file at once.
    bool in_turn = task->nvcc && (task->steps->nvlink.asks & NVLINK_IS_UNPREDICTABLE);
    process_run_all(task->arena, children, missing.count, in_turn ? 1 : task->options->jobs);
    bool was_stopped = false;
    for (size_t i = 0; i < missing.count; i++) {
        collect(&runner, missing.items[i], &children[i]);
        was_stopped |= process_was_stopped(&children[i]);
    }
    timings_lap("nvlink");
    return was_stopped;
}

const char *nvlink_messages(Arena *arena, const ImageJob *job) {
    const Members *members = &job->group->members;
    Buffer out = {.arena = arena};
    Strings lines = text_split(arena, job->messages, "\n");
    vec_walk (line, lines) {
        // Who did not ask for LTO has no use for hearing that it was partial.
        if (job->group->lto_is_inferred && strstr(line, "partial LTO"))
            continue;
        for (const char *found; (found = strstr(line, INPUT_STEM));) {
            char *end = NULL;
            unsigned long index = strtoul(found + strlen(INPUT_STEM), &end, 10);
            buffer_add(&out, line, (size_t)(found - line));
            if (index < members->count)
                buffer_add_text(
                    &out, text_printable(arena, unit_name(members->items[index]->module->unit)));
            line = text_after(end, text_after(end, RUNTIME_TAIL) ? RUNTIME_TAIL : ".o");
            line = line ? line : end;
        }
        buffer_format(&out, "%s\n", line);
    }
    return buffer_text(&out);
}

const char *nvlink_describe_signal(Arena *arena, const Child *nvlink, const char *handed_over) {
    const char *text =
        text_format(arena, "nvlink was ended by a signal: %s", strsignal(nvlink->signal));
    return handed_over && !process_was_stopped(nvlink)
               ? text_format(arena, "%s. It was run since %s", text, handed_over)
               : text;
}

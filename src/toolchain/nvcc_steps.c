#include "toolchain/nvcc_steps.h"

#include "base/file.h"
#include "base/process.h"
#include "nvidia/releases.h"
#include "toolchain/option.h"

#include <ctype.h>
#include <elf.h>
#include <glob.h>

// Stands for the user's inputs, some of which nvcc would refuse or compile.
#define PLACEHOLDER "cuweld-inputs.o"

// nvcc hands each step to a shell. `$ORIGIN` that nobody escaped is spared: it was never meant.
static bool shell_would_expand(Arena *arena, const char *line) {
    char quote = 0;
    for (const char *at = line; *at; at++) {
        if (*at == '\\' && quote != '\'' && at[1]) {
            at++;
        } else if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = (char)(quote ? 0 : *at);
        } else if (quote != '\'' && (*at == '$' || *at == '`')) {
            const char *name = at + 1 + (at[1] == '{'), *end = name;
            while (isalnum((unsigned char)*end) || *end == '_')
                end++;
            if (*at == '`' || at[1] == '(' || getenv(text_copy(arena, name, (size_t)(end - name))))
                return true;
        }
    }
    return false;
}

static bool shell_would_find_files(Strings words) {
    bool finds = false;
    vec_walk (word, words) {
        glob_t found = {0};
        finds |= word[0] == '~' || (strpbrk(word, "*?[") && glob(word, 0, NULL, &found) == 0);
        globfree(&found);
    }
    return finds;
}

static Strings words_of_step(Arena *arena, const char *line) {
    Strings words = words_split(arena, bytes_of_text(line));
    // With --threads, a step ends in redirections.
    for (size_t i = 0; i < words.count; i++)
        words.count = text_equal(words.items[i], ">") ? i : words.count;
    return words;
}

static Strings after_first(Strings words) {
    return (Strings){words.items + 1, words.count - 1, 0};
}

static bool read_nvlink(Arena *arena, Strings words, NvccSteps *steps) {
    NvlinkCommand nvlink;
    Arch target;
    if (!nvlink_command_parse(arena, after_first(words), &nvlink, &(Error){0}))
        return false;
    vec_walk (file, nvlink.files)
        if (nvlink_names_input(file) && !text_is_one_of(strrchr(file, '.'), ".o .obj .a .lib .so"))
            return false; // Bare device code has no module to register it.
    if (nvlink.target && !text_after(nvlink.target, "compute_") &&
        arch_parse(nvlink.target, &target))
        archs_add(arena, &steps->targets, target);
    steps->nvlink = steps->device_links ? steps->nvlink : nvlink;
    steps->device_links = true;
    return true;
}

enum { FATBINARY_IMAGE = 1, FATBINARY_COMPRESSES, FATBINARY_COMPRESSES_ALL, FATBINARY_MODE };

static void read_compression(Options options, NvccSteps *steps) {
    const char *mode = "default";
    bool compresses = true, compresses_all = false;
    vec_each (option, options) {
        const char *value = option->value ? option->value : "";
        mode = option->role == FATBINARY_MODE ? value : mode;
        compresses =
            option->role == FATBINARY_COMPRESSES ? !text_equal(value, "false") : compresses;
        compresses_all |= option->role == FATBINARY_COMPRESSES_ALL;
    }
    mode = compresses ? mode : "none";
    steps->names_packing = text_is_one_of(mode, "none speed balance size");
    steps->compression.packing = text_equal(mode, "none")    ? PACKED_NOT
                                 : text_equal(mode, "speed") ? PACKED_LZ4
                                                             : PACKED_ZSTD;
    steps->compression.effort = text_equal(mode, "size") ? EFFORT_TIGHT
                                : compresses_all         ? EFFORT_ANY_SIZE
                                                         : EFFORT_USUAL;
}

static void read_fatbinary(Arena *arena, Strings words, NvccSteps *steps) {
    static const OptionRow ROWS[] = {
        {"--image3", VALUE, FATBINARY_IMAGE},
        {"--compress", VALUE, FATBINARY_COMPRESSES},
        {"--compress-all", ALONE, FATBINARY_COMPRESSES_ALL},
        {"--compress-mode", VALUE, FATBINARY_MODE},
    };
    Archs targets = {0};
    Options options = options_read(arena, &(OptionTable){ROWS, COUNT_OF(ROWS), true}, words);
    read_compression(options, steps);
    vec_each (option, options) {
        const char *number = option->role == FATBINARY_IMAGE && option->value
                                 ? text_after(option->value, "kind=elf,sm=")
                                 : NULL;
        if (number)
            archs_parse(arena, text_copy(arena, number, strcspn(number, ",")), &targets);
    }
    vec_each (target, targets)
        steps->links_plainly |= !archs_contain(steps->targets, *target);
    steps->targets = targets.count ? targets : steps->targets;
}

static size_t place_of_stub(Strings words) {
    size_t place = 0;
    while (place < words.count && !text_ends_with(words.items[place], "/link.stub"))
        place++;
    return place;
}

// A distribution's compiler, or a script around it, may add flags of its own, so it is asked too.
static void read_object_flags(Arena *arena, Strings compile, NvccSteps *steps) {
    enum { IBT = GNU_PROPERTY_X86_FEATURE_1_IBT, SHSTK = GNU_PROPERTY_X86_FEATURE_1_SHSTK };
    enum { VISIBILITY = 1, PROTECTION, RUNS_STACK, GUARDS_STACK };
    static const OptionRow ROWS[] = {
        {"-fvisibility", VALUE, VISIBILITY},     {"-fvisibility-ms-compat", ALONE, VISIBILITY},
        {"-fcf-protection", JOINED, PROTECTION}, {"-fhardened", ALONE, PROTECTION},
        {"--execstack", ALONE, RUNS_STACK},      {"--noexecstack", ALONE, GUARDS_STACK},
    };
    Child query = {compile, .environment = steps->host.environment, .capture = true};
    strings_add(arena, &query.argv, "-###", "/dev/null");
    process_run(arena, &query);
    Strings words = compile, lines = text_split(arena, query.output, "\n");
    vec_walk (line, lines) {
        Strings more = words_split(arena, bytes_of_text(line[0] == ' ' ? line : ""));
        vec_append(arena, &words, more);
    }
    Options options = options_read(arena, &(OptionTable){ROWS, COUNT_OF(ROWS), false}, words);
    vec_each (option, options) {
        const char *value = option->value ? option->value : "";
        if (option->role == RUNS_STACK || option->role == GUARDS_STACK)
            steps->object_runs_stack = option->role == RUNS_STACK;
        else if (option->role == VISIBILITY)
            steps->object_visibility = text_equal(value, "default")     ? STV_DEFAULT
                                       : text_equal(value, "protected") ? STV_PROTECTED
                                                                        : STV_HIDDEN;
        else if (option->role == PROTECTION)
            steps->object_marks = !*value || text_equal(value, "=full") ? IBT | SHSTK
                                  : text_equal(value, "=branch")        ? IBT
                                  : text_equal(value, "=return")        ? SHSTK
                                                                        : 0;
    }
}

static unsigned macro_value(Strings words, const char *definition) {
    vec_walk (word, words)
        if (text_after(word, definition))
            return (unsigned)strtoul(word + strlen(definition), NULL, 10);
    return 0;
}

// A wrapper script may add targets that the command does not show.
static void forget_default_target(const NvccCommand *nvcc, NvccSteps *steps) {
    Arch usual = {release_of(steps->version / 10)->default_target, 0};
    steps->names_targets = (nvcc->roles & NVCC_NAMES_TARGETS) || steps->targets.count != 1 ||
                           !arch_equal(steps->targets.items[0], usual);
    steps->targets.count *= steps->names_targets;
}

static bool read_host_link(Arena *arena, const NvccCommand *nvcc, Strings words,
                           const char *link_object, Command *host) {
    Command shape;
    if (!command_parse(arena, (Strings){words.items, 1, 0}, after_first(words), &shape,
                       &(Error){0}))
        return false;
    vec_append(arena, &host->tool, nvcc->invocation.launcher);
    vec_append(arena, &host->tool, shape.tool);
    host->output = nvcc->output ? nvcc->output : shape.output;
    host->links = shape.links;
    vec_each (arg, shape.args) {
        if (text_equal(arg->text, PLACEHOLDER))
            vec_append(arena, &host->args, nvcc->inputs);
        else if (arg->kind == ARG_FILE && text_after(path_name(arg->text), "tmpxft_") &&
                 !text_equal(arg->text, link_object))
            return false; // NVCC_APPEND_FLAGS holds a source.
        else if (!text_equal(arg->text, link_object))
            vec_push(arena, &host->args, *arg);
    }
    return host->links;
}

Strings nvcc_steps_device_inputs(Arena *arena, const NvccSteps *steps, Strings inputs) {
    Strings paths = {0}, named = nvlink_command_inputs(arena, &steps->nvlink);
    vec_walk (path, named) {
        if (text_equal(path, PLACEHOLDER))
            vec_append(arena, &paths, inputs);
        else
            vec_push(arena, &paths, path);
    }
    return paths;
}

static void make_device_link_line(Arena *arena, const NvccCommand *nvcc, NvccSteps *steps) {
    Args *args = &steps->host.args;
    vec_push(arena, args, {.text = "-static", .roles = DRIVER_REACHES_LINKER});
    vec_walk (folder, steps->nvlink.folders)
        vec_push(arena, args, {.text = "-L", .value = folder, .roles = DRIVER_REACHES_LINKER});
    Strings paths = nvlink_command_inputs(arena, &steps->nvlink);
    vec_walk (path, paths) {
        if (text_equal(path, PLACEHOLDER))
            vec_append(arena, args, nvcc->inputs);
        else
            vec_push(arena, args, {.kind = ARG_FILE, .text = path});
    }
    vec_walk (word, nvcc->for_linker)
        vec_push(arena, args, {.kind = ARG_LINKER, .text = word});
}

static const char *ask(Arena *arena, const NvccCommand *nvcc, Meanwhile meanwhile) {
    const Invocation *invocation = &nvcc->invocation;
    Child query = {.capture = true, .meanwhile = meanwhile};
    vec_append(arena, &query.argv, invocation->launcher);
    strings_add(arena, &query.argv, invocation->tool.items[invocation->tool.count - 1], "--dryrun");
    vec_append(arena, &query.argv, nvcc->options);
    strings_add(arena, &query.argv, PLACEHOLDER, nvcc->mode == NVCC_DEVICE_LINK ? "-dlink" : NULL);
    return process_run(arena, &query) ? query.output : NULL;
}

bool nvcc_steps_ask(Arena *arena, const NvccCommand *nvcc, Meanwhile meanwhile, NvccSteps *steps) {
    *steps = (NvccSteps){.dry_run = ask(arena, nvcc, meanwhile)};
    Strings lines = text_split(arena, steps->dry_run ? steps->dry_run : "", "\n"), host_link = {0};
    const char *link_object = "";
    vec_walk (line, lines) {
        const char *step = text_after(line, "#$ ");
        if (step && text_after(step, "PATH="))
            vec_push(arena, &steps->host.environment, step);
        Strings words = step ? words_of_step(arena, step) : (Strings){0};
        if (words.count < 2 || strchr(words.items[0], '='))
            continue;
        size_t stub = place_of_stub(words);
        if (shell_would_expand(arena, step) || shell_would_find_files(words))
            return false;
        if (text_equal(path_name(words.items[0]), "nvlink")) {
            if (!read_nvlink(arena, words, steps))
                return false;
        } else if (text_equal(path_name(words.items[0]), "fatbinary")) {
            read_fatbinary(arena, words, steps);
        } else if (stub < words.count) {
            read_object_flags(arena, (Strings){words.items, stub, 0}, steps);
            steps->version = 10 * macro_value(words, "-D__CUDACC_VER_MAJOR__=") +
                             macro_value(words, "-D__CUDACC_VER_MINOR__=");
            link_object = words.items[words.count - 1];
        } else if (strings_contain(words, PLACEHOLDER)) {
            host_link = words;
        }
    }
    forget_default_target(nvcc, steps);
    if (nvcc->mode == NVCC_FULL_LINK)
        return host_link.count && read_host_link(arena, nvcc, host_link, link_object, &steps->host);
    steps->host.tool = nvcc->invocation.tool;
    steps->host.output = nvcc->output ? nvcc->output : link_object;
    make_device_link_line(arena, nvcc, steps);
    return steps->device_links;
}

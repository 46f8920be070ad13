// Picks each module's cubin for the target, unpacks it and reads it.
#include "base/file.h"
#include "device_link/passes.h"
#include "device_link/relocatable.h"
#include "format/fatbin.h"
#include "nvidia/gpus.h"
#include "nvidia/names.h"

enum { OLDEST_TOOLKIT = 126, NEWEST_TOOLKIT = 132, OLDEST_TARGET = 75, NEWEST_TARGET = 121 };

typedef struct {
    const DeviceInput *input;
    FatbinImage image;
    Relocatable file;
} Load;
typedef VEC(Load *) Loads;

static const DeviceInput *input_of(const void *load) {
    return ((const Load *)load)->input;
}

// Leaves the image's kind zero if the module has no code for the target.
static bool choose_image(Linker *linker, Load *load, uint64_t *excess, Objection *objection) {
    Arch target = linker->request->target;
    const Fatbin *known = load->input->fatbin;
    if (!known && !fatbin_is(load->input->code)) {
        load->image = (FatbinImage){.kind = IMAGE_CUBIN, .stored = load->input->code};
        return true;
    }
    Fatbin fatbin;
    objection->status = DEVICE_LINK_DAMAGED;
    if (!known) {
        if (!fatbin_read(linker->arena, load->input->code, &fatbin, &objection->error))
            return false;
        fatbin_mark_bombs(&fatbin, excess);
    }
    const FatbinImage *image = fatbin_image_for(known ? known : &fatbin, target);
    if (!image)
        return true;
    if (image->kind != IMAGE_CUBIN)
        return not_covered(objection, "it has only %s for %s",
                           image->kind == IMAGE_PTX ? "PTX" : "LTO IR",
                           arch_name(linker->arena, target));
    if (image->debug)
        return not_covered(objection, "it was compiled with -G");
    if (image->arch.suffix == 'a' && target.suffix != 'a')
        return not_covered(objection, "its code is for %s", arch_name(linker->arena, image->arch));
    load->image = *image;
    return true;
}

static bool read_image(const Linker *linker, Arena *arena, void *item, Objection *objection) {
    (void)linker;
    Load *load = item;
    Bytes cubin = load->input->unpacked;
    load->file.input = load->input;
    if (!cubin.size)
        file_prefetch(load->image.stored);
    objection->status = DEVICE_LINK_DAMAGED;
    return (cubin.size || fatbin_unpack(arena, &load->image, &cubin, &objection->error)) &&
           relocatable_read(arena, cubin, &load->file, objection);
}

// Reads either the device runtime or all the rest, into their places in `files`.
static bool read_inputs(Linker *linker, Relocatable **files, bool runtime) {
    Loads loads = {0};
    uint64_t excess = 0;
    DeviceInputs inputs = linker->request->inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i].is_device_runtime != runtime || !inputs.items[i].code.size)
            continue;
        Load *load = NEW(linker->arena, Load);
        load->input = &inputs.items[i];
        Objection objection;
        if (!choose_image(linker, load, &excess, &objection))
            return linker_object(linker, load->input, &objection);
        if (load->image.kind) {
            files[i] = &load->file;
            vec_push(linker->arena, &loads, load);
        } else if (!load->input->may_lack_target) {
            linker_say(linker, "warning", "'%s' has no device code for %s", load->input->name,
                       arch_name(linker->arena, linker->request->target));
        }
    }
    return linker_for_each(linker, (void **)loads.items, loads.count, read_image, input_of);
}

// The names that the files need and may find in the device runtime.
static Strings wanted_of_runtime(Arena *arena, Relocatable *const *files, size_t count) {
    Strings mentioned = {0}, wanted = {0};
    Map defined = {0};
    for (size_t i = 0; i < count; i++) {
        if (!files[i])
            continue;
        vec_each (symbol, files[i]->symbols) {
            if (symbol->binding == STB_LOCAL ||
                !text_is_one_of(symbol->name, DEVICE_RUNTIME_ENTRY_NAMES))
                continue;
            if (symbol->section)
                map_put(arena, &defined, symbol->name, symbol);
            else
                vec_push(arena, &mentioned, symbol->name);
        }
    }
    vec_walk (name, mentioned)
        if (!map_get(&defined, name))
            vec_push(arena, &wanted, name);
    return wanted;
}

static bool defines_any(Arena *arena, const Relocatable *file, Strings names) {
    Map defined = {0};
    vec_each (symbol, file->symbols)
        if (symbol->section && symbol->binding != STB_LOCAL)
            map_put(arena, &defined, symbol->name, symbol);
    vec_walk (name, names)
        if (map_get(&defined, name))
            return true;
    return false;
}

// Most programs name the device runtime and never call it, so it is not even unpacked for them.
static bool add_runtime_if_used(Linker *linker, Relocatable **files) {
    const DeviceLinkRequest *request = linker->request;
    Strings wanted = wanted_of_runtime(linker->arena, files, request->inputs.count);
    if (!wanted.count && !request->keep_device_runtime)
        return true;
    if (!read_inputs(linker, files, true))
        return false;
    for (size_t i = 0; i < request->inputs.count; i++) {
        if (!files[i] || !files[i]->input->is_device_runtime)
            continue;
        if (request->keep_device_runtime || defines_any(linker->arena, files[i], wanted))
            linker->result.kept_device_runtime = true;
        else
            files[i] = NULL;
    }
    return true;
}

static bool check_file(Linker *linker, const Relocatable *file) {
    const char *name = file->input->name;
    Arch target = linker->request->target;
    if (file->toolkit < OLDEST_TOOLKIT || file->toolkit > linker->toolkit ||
        file->toolkit / 10 != linker->toolkit / 10 ||
        // A newer nvlink makes its own code of Mercury, and rewrites the list of features.
        ((file->has_mercury || file->only[MACHINE][SECTION_COMPATIBILITY]) &&
         file->toolkit != linker->toolkit))
        return linker_hand_over(linker, "%s: it is from CUDA %u.%u, and the link is for %u.%u",
                                name, file->toolkit / 10, file->toolkit % 10, linker->toolkit / 10,
                                linker->toolkit % 10);
    if (file->has_mercury != (linker->side_count == SIDE_COUNT) ||
        (relocatable_abi(file) == CUBIN_OLD_ABI) != linker->has_old_abi)
        return linker_hand_over(linker, "%s: its cubin has an unusual format", name);
    if (file->has_mercury ? file->sm != target.number
                          : !arch_serves((Arch){file->sm, 0}, false, target))
        return linker_hand_over(linker, "%s: its code is for sm_%u", name, file->sm);
    return true;
}

static bool check_files(Linker *linker) {
    enum { FIRST_WITH_MERCURY = 100, FIRST_WITH_NEW_ABI = 130 };
    linker->toolkit = linker->request->toolkit;
    vec_walk (file, linker->files)
        if (!linker->request->toolkit && file->toolkit > linker->toolkit)
            linker->toolkit = file->toolkit;
    if (linker->toolkit < OLDEST_TOOLKIT || linker->toolkit > NEWEST_TOOLKIT)
        return linker_hand_over(linker, "CUDA %u.%u is not covered", linker->toolkit / 10,
                                linker->toolkit % 10);
    linker->side_count = linker->request->target.number >= FIRST_WITH_MERCURY ? SIDE_COUNT : 1;
    linker->has_old_abi = linker->toolkit < FIRST_WITH_NEW_ABI && linker->side_count == 1;
    vec_walk (file, linker->files)
        if (!check_file(linker, file))
            return false;
    return true;
}

bool linker_load_inputs(Linker *linker) {
    const DeviceLinkRequest *request = linker->request;
    const char *target = arch_name(linker->arena, request->target);
    if (request->debug)
        return linker_hand_over(linker, "a debug link (-g) is not covered");
    if (request->target.number < OLDEST_TARGET || request->target.number > NEWEST_TARGET)
        return linker_hand_over(linker, "%s is not covered", target);

    Relocatable **files = NEW_ARRAY(linker->arena, Relocatable *, request->inputs.count);
    if (!read_inputs(linker, files, false) || !add_runtime_if_used(linker, files))
        return false;
    for (size_t i = 0; i < request->inputs.count; i++)
        if (files[i])
            vec_push(linker->arena, &linker->files, files[i]);
    if (!linker->files.count)
        return linker_hand_over(linker, "no input has device code for %s", target);
    return check_files(linker);
}

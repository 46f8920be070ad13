// Finds the modules and device links of a unit.
//
// Each has a 24-byte wrapper that points to its container. Version 1 is a module, relocatable if
// the container lies in __nv_relfatbin; version 2 is a device link. Ids come from the wrappers'
// symbols where those survive, and otherwise from __nv_module_id, which lists them in the same
// order.
#include "base/map.h"
#include "input/unit.h"

enum { WRAPPER_MAGIC = 0x466243B1, WRAPPER_SIZE = 24, WRAPPER_POINTER = 8, WRAPPER_OF_LINK = 2 };

typedef struct {
    const ElfSection *section; // Holds the container.
    uint64_t offset;
    const char *id;
    bool is_undefined;
} Target;

typedef struct {
    Arena *arena;
    Unit *unit;
    const ElfSection *wrappers;
    Target *targets; // One per eight bytes of the wrapper section.
    Strings ids;
    VEC(Strings) covered; // Each run of "def" strings.
    Containers linked;
} Reader;

static Target *target_at(const Reader *reader, uint64_t address) {
    uint64_t offset = address - reader->wrappers->address;
    return offset < reader->wrappers->bytes.size && offset % 8 == 0 ? &reader->targets[offset / 8]
                                                                    : NULL;
}

static void point_to_address(const Reader *reader, Target *target, uint64_t address) {
    target->section = elf_section_holding(&reader->unit->elf, address);
    target->offset = target->section ? address - target->section->address : 0;
}

static void follow_relocations(const Reader *reader, const ElfSection *table) {
    const Unit *unit = reader->unit;
    ElfRelocations relocations = elf_relocations(reader->arena, table);
    vec_each (relocation, relocations) {
        Target *target = target_at(reader, relocation->offset - WRAPPER_POINTER);
        const ElfSymbol *symbol = elf_symbol_at(unit->symbols, relocation->symbol);
        uint64_t value = (symbol ? symbol->value : 0) + (uint64_t)relocation->addend;
        if (target && unit_is_finished(unit) && symbol && !symbol->defined && *symbol->name)
            target->is_undefined = true;
        else if (target && unit_is_finished(unit))
            point_to_address(reader, target, value);
        else if (target && symbol)
            *target = (Target){.section = elf_section_at(&unit->elf, symbol->section),
                               .offset = value,
                               .id = target->id};
    }
}

static void find_targets(const Reader *reader) {
    const Unit *unit = reader->unit;
    Bytes wrappers = reader->wrappers->bytes;
    bool finished = unit_is_finished(unit), all_stored = finished;
    // Some linkers store the address as well as relocating it, which spares us a long table.
    for (size_t at = 0; finished && at < wrappers.size; at += 8) {
        if (bytes_u32(wrappers, at) == WRAPPER_MAGIC) {
            uint64_t stored = bytes_u64(wrappers, at + WRAPPER_POINTER);
            point_to_address(reader, &reader->targets[at / 8], stored);
            all_stored &= stored != 0;
        }
    }
    vec_each (section, unit->elf.sections)
        if (section->type == SHT_RELA && !all_stored &&
            (finished ? section->flags & SHF_ALLOC : section->info == reader->wrappers->index))
            follow_relocations(reader, section);
    vec_each (symbol, unit->symbols) {
        const char *id = symbol->section == reader->wrappers->index
                             ? text_after(symbol->name, WRAPPER_PREFIX)
                             : NULL;
        Target *target = id ? target_at(reader, symbol->value) : NULL;
        if (target)
            target->id = id;
    }
}

static void read_ids(Reader *reader) {
    const ElfSection *section = elf_section_named(&reader->unit->elf, MODULE_ID_SECTION);
    bool in_run = false;
    size_t at = 0;
    for (const char *text; section && (text = bytes_next_string(section->bytes, &at));) {
        const char *covered = text_after(text, COVERED_MODULE_PREFIX);
        if (covered && !in_run)
            vec_push(reader->arena, &reader->covered, {0});
        if (covered)
            vec_push(reader->arena, &reader->covered.items[reader->covered.count - 1], covered);
        else if (*text && !text_equal(text, "__NV_MODULE_ID"))
            vec_push(reader->arena, &reader->ids, text);
        in_run = covered || (in_run && !*text);
    }
}

static bool read_wrappers(Reader *reader, Error *error) {
    Unit *unit = reader->unit;
    Bytes wrappers = reader->wrappers->bytes;
    size_t relocatable = 0;
    bool has_managed_section = elf_section_named(&unit->elf, MANAGED_SECTION);
    for (size_t at = 0; bytes_has(wrappers, at, WRAPPER_SIZE); at += 8) {
        const Target *target = &reader->targets[at / 8];
        if (bytes_u32(wrappers, at) != WRAPPER_MAGIC)
            continue;
        if (target->is_undefined) // Host LTO does this, and a rule says so.
            continue;
        if (!target->section)
            return fail(error, "the pointer to its device code is damaged");
        Container container = {.arena = reader->arena,
                               .excess = &unit->file->excess,
                               .unit = unit,
                               .bytes = bytes_from(target->section->bytes, target->offset),
                               .wrapper = reader->wrappers->address + at};
        if (bytes_u32(wrappers, at + 4) == WRAPPER_OF_LINK) {
            container.origin = ORIGIN_LINK;
            vec_push(reader->arena, &reader->linked, NEW(reader->arena, Container));
            *reader->linked.items[reader->linked.count - 1] = container;
            continue;
        }
        Module *module = NEW(reader->arena, Module);
        *module = (Module){unit, target->id, container, has_managed_section, 0};
        if (text_equal(target->section->name, RELOCATABLE_SECTION)) {
            if (!module->id && relocatable >= reader->ids.count)
                return fail(error, "its relocatable device code has no module id");
            module->id = module->id ? module->id : reader->ids.items[relocatable];
            relocatable++;
        }
        // Every pass reads it, and should not have to map the file again for that.
        module->id = module->id ? text_copy(reader->arena, module->id, strlen(module->id)) : NULL;
        module->container.origin = module->id ? ORIGIN_RELOCATABLE : ORIGIN_WHOLE;
        vec_push(reader->arena, &unit->modules, module);
    }
    if (!relocatable && !unit_is_finished(unit) &&
        elf_section_named(&unit->elf, RELOCATABLE_SECTION))
        return fail(error, "the wrapper of its relocatable device code is damaged");
    return true;
}

// `nvcc -r` adds a module whose id is made from the path of its output, not from a hash.
static void mark_summaries(const Unit *unit) {
    size_t compiled = 0;
    vec_walk (module, unit->modules) {
        const char *id = module->id;
        bool is_usual =
            id && ((id[0] && strspn(id + 1, "0123456789abcdef") == 8) || text_after(id, "__nv_"));
        module->container.is_summary = id && !is_usual;
        compiled += is_usual;
    }
    vec_walk (module, unit->modules)
        module->container.is_summary &= compiled > 0;
}

static DeviceLink *add_link(const Reader *reader) {
    DeviceLink *link = NEW(reader->arena, DeviceLink);
    link->unit = reader->unit;
    vec_push(reader->arena, &reader->unit->links, link);
    return link;
}

static void claim_image(Reader *reader, DeviceLink *link, uint64_t size) {
    for (size_t i = 0; i < reader->linked.count; i++) {
        Container *container = reader->linked.items[i];
        if (container && bytes_u64(container->bytes, 8) + FATBIN_HEADER_SIZE == size) {
            vec_push(reader->arena, &link->images, container);
            reader->linked.items[i] = NULL;
            return;
        }
    }
}

static bool read_stamped_links(Reader *reader, Map *stamped, Error *error) {
    const ElfSection *section = elf_section_named(&reader->unit->elf, STAMP_SECTION);
    Stamps stamps = {0};
    if (section && !stamps_read(reader->arena, section->bytes, &stamps, error))
        return false;
    vec_each (stamp, stamps) {
        DeviceLink *link = add_link(reader);
        link->stamp = stamp;
        vec_each (image, stamp->images) {
            claim_image(reader, link, image->size);
            vec_each (module, image->modules) {
                vec_push(reader->arena, &link->ids, module->name);
                map_put(reader->arena, stamped, module->name, link);
            }
        }
    }
    return true;
}

// Once linked, nvcc's link objects that were neighbours cannot be told apart, and count as one.
static void read_unstamped_links(const Reader *reader, const Map *stamped) {
    DeviceLink *link = NULL;
    vec_each (run, reader->covered) {
        DeviceLink *fresh = NULL;
        vec_walk (id, *run) {
            if (map_get(stamped, id))
                continue;
            link = fresh = fresh ? fresh : add_link(reader);
            vec_push(reader->arena, &link->ids, id);
        }
    }
    const DeviceLinks *links = &reader->unit->links;
    size_t next = 0;
    for (size_t i = 0; i < reader->linked.count; i++) {
        while (next < links->count && links->items[next]->stamp)
            next++;
        if (!reader->linked.items[i])
            continue;
        link = next < links->count ? links->items[next++] : link;
        link = link ? link : add_link(reader);
        vec_push(reader->arena, &link->images, reader->linked.items[i]);
    }
}

static bool containers_are_sound(const Unit *unit, Error *error) {
    vec_walk (module, unit->modules)
        if (!container_fatbin(&module->container)->bytes.size)
            return fail(error, "%s", module->container.problem);
    vec_walk (link, unit->links)
        vec_walk (image, link->images)
            if (!container_fatbin(image)->bytes.size)
                return fail(error, "%s", image->problem);
    return true;
}

bool modules_read(Unit *unit, Error *error) {
    static const ElfSection none = {.index = UINT32_MAX};
    Reader reader = {.arena = unit->file->arena, .unit = unit};
    reader.wrappers = elf_section_named(&unit->elf, WRAPPER_SECTION);
    if (!reader.wrappers && !elf_section_named(&unit->elf, STAMP_SECTION))
        return true;
    reader.wrappers = reader.wrappers ? reader.wrappers : &none;
    reader.targets = NEW_ARRAY(reader.arena, Target, reader.wrappers->bytes.size / 8 + 1);
    find_targets(&reader);
    read_ids(&reader);
    Map stamped = {0};
    if (!read_wrappers(&reader, error) || !read_stamped_links(&reader, &stamped, error))
        return false;
    read_unstamped_links(&reader, &stamped);
    mark_summaries(unit);
    // A large library has thousands of containers, and a link needs few of them.
    return unit_is_finished(unit) || containers_are_sound(unit, error);
}

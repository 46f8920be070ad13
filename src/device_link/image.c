// Writes the finished cubin: the ELF header, the sections, their headers and the program headers.
#include "device_link/capsule.h"
#include "device_link/notes.h"
#include "device_link/passes.h"
#include "format/zstd_frame.h"

// The order of the sections, which is nvlink's but that the notes come early, where the byte that
// holds the index of one can reach them. Each list ends with SECTION_UNKNOWN.
// clang-format off
static const SectionKind UNLOADED[] = {
    SECTION_SECTION_NAMES, SECTION_SYMBOL_NAMES, SECTION_SYMBOLS, SECTION_FRAMES, SECTION_TOOL_NOTE,
    SECTION_TARGET_NOTE, SECTION_OLD_TARGET_NOTE, SECTION_SOURCE_LINES, SECTION_DEBUG_STRINGS,
    SECTION_PTX_LINES, SECTION_PTX_TEXT, SECTION_MODULE_ATTRIBUTES, SECTION_COMPATIBILITY,
    SECTION_ATTRIBUTES, SECTION_CALL_GRAPH, SECTION_PROTOTYPES, SECTION_ACTIONS, SECTION_REL,
    SECTION_RELA, SECTION_UNKNOWN};
static const SectionKind MERCURY_ORDER[] = {
    SECTION_CODE, SECTION_FRAMES, SECTION_SOURCE_LINES, SECTION_DEBUG_STRINGS, SECTION_PTX_LINES,
    SECTION_PTX_TEXT, SECTION_MODULE_ATTRIBUTES, SECTION_ATTRIBUTES, SECTION_RELA, SECTION_LITERALS,
    SECTION_CONSTANTS, SECTION_DATA, SECTION_RESERVED_SHARED, SECTION_SYMBOLS, SECTION_UNKNOWN};

typedef struct {
    uint32_t permissions; // 0 ends a list of segments.
    SectionKind kinds[6];
} Segment;

#define WRITABLE {PF_R | PF_W, {SECTION_DATA, SECTION_KERNEL_SHARED, SECTION_RESERVED_SHARED, SECTION_ZEROS, SECTION_SHARED}}
static const Segment SEGMENTS[] = {
    {PF_R | PF_X, {SECTION_CONSTANTS, SECTION_LITERALS, SECTION_PARAMETERS, SECTION_CODE}},
    WRITABLE,
    {0}};
static const Segment SEGMENTS_WITH_MERCURY[] = {
    {PF_R, {SECTION_CONSTANTS, SECTION_LITERALS}},
    {PF_R | PF_X, {SECTION_CODE}},
    WRITABLE,
    {PF_R, {SECTION_PARAMETERS}},
    {0}};
// clang-format on

enum { TABLE_ALIGNMENT = 8, LONG_TEXT = 64 << 10 };

static const Segment *segments_of(const Linker *linker) {
    return linker->side_count == SIDE_COUNT ? SEGMENTS_WITH_MERCURY : SEGMENTS;
}

static bool has_relocations(const OutputSection *section, RelocationForm form) {
    vec_walk (member, section->members)
        if (member->kept[form].size)
            return true;
    return false;
}

// The machine side has a table wherever Mercury has one, even if it is empty.
static bool needs_table(const OutputSection *section, RelocationForm form) {
    return has_relocations(section, form) ||
           (section->side == MACHINE && section->twin && has_relocations(section->twin, form));
}

static void add_relocation_table(Linker *linker, OutputSection *section, RelocationForm form) {
    SectionKind kind = form == REL ? SECTION_REL : SECTION_RELA;
    OutputSection *table = NEW(linker->arena, OutputSection);
    *table = (OutputSection){.name = section_name(linker->arena, kind, section->side,
                                                  section_plain_name(section->name) + 1),
                             .kind = kind,
                             .side = section->side,
                             .alignment = TABLE_ALIGNMENT,
                             .relocated = section};
    vec_walk (member, section->members)
        table->size += member->kept[form].size;
    vec_push(linker->arena, &linker->sections[section->side][kind], table);
}

static void number_kinds(Linker *linker, Side side, const SectionKind *kinds) {
    for (; *kinds; kinds++) {
        vec_walk (section, linker->sections[side][*kinds]) {
            vec_push(linker->arena, &linker->ordered, section);
            section->index = (uint32_t)linker->ordered.count;
        }
    }
}

bool linker_number_sections(Linker *linker) {
    for (Side side = MACHINE; side < linker->side_count; side++)
        for (SectionKind kind = SECTION_CODE; kind <= SECTION_PTX_TEXT; kind++)
            vec_walk (section, linker->sections[side][kind])
                for (RelocationForm form = REL; form < RELOCATION_FORM_COUNT; form++)
                    if (needs_table(section, form))
                        add_relocation_table(linker, section, form);
    linker_add_section(linker, SECTION_SECTION_NAMES, "");
    linker_add_section(linker, SECTION_SYMBOL_NAMES, "");
    linker_add_section(linker, SECTION_SYMBOLS, "");

    number_kinds(linker, MACHINE, UNLOADED);
    for (const Segment *segment = segments_of(linker); segment->permissions; segment++)
        number_kinds(linker, MACHINE, segment->kinds);
    number_kinds(linker, MERCURY, MERCURY_ORDER);
    return linker->ordered.count + 1 < SHN_LORESERVE ||
           linker_hand_over(linker, "the image would have %zu sections", linker->ordered.count);
}

static uint32_t index_of(const Linker *linker, Side side, SectionKind kind) {
    OutputSections sections = linker->sections[side][kind];
    return sections.count ? sections.items[0]->index : 0;
}

static void link_header(const Linker *linker, const OutputSection *section, Elf64_Shdr *header) {
    const LinkerSymbol *function = section->function;
    if (section_names_symbols(section->kind))
        header->sh_link = index_of(linker, section->side, SECTION_SYMBOLS);
    if (function)
        header->sh_info = section->kind == SECTION_CODE
                              ? function->index | section->more_info
                              : function->sections[section->side][SECTION_CODE]->index;
    switch (section->kind) {
    case SECTION_REL:
    case SECTION_RELA:
        header->sh_info = section->relocated->index;
        break;
    case SECTION_SYMBOLS:
        header->sh_link = index_of(linker, MACHINE, SECTION_SYMBOL_NAMES);
        // ELF wants no local symbol from here on, and with Mercury some come last.
        header->sh_info =
            section->side == MACHINE && linker->symbol_count > linker->mercury_symbol_count
                ? linker->symbol_count
                : linker->local_symbol_count;
        break;
    case SECTION_TARGET_NOTE:
    case SECTION_OLD_TARGET_NOTE:
        header->sh_link = index_of(linker, MACHINE, SECTION_TOOL_NOTE);
        header->sh_info = index_of(linker, MACHINE, SECTION_COMPATIBILITY);
        header->sh_flags |= header->sh_info ? SHF_INFO_LINK : 0;
        break;
    default:
        break;
    }
}

static Elf64_Shdr header_of(const Linker *linker, const OutputSection *section) {
    const SectionFormat *format = &SECTION_FORMATS[section->kind];
    Elf64_Shdr header = {.sh_type = format->type[section->side],
                         .sh_flags =
                             section_flags(section->kind, section->side) | section->more_flags,
                         .sh_offset = section->file_offset,
                         .sh_size = section->size,
                         .sh_addralign = section->alignment,
                         .sh_entsize = format->entry_size};
    if (section->side == MACHINE && format->finished_type)
        header.sh_type = format->finished_type;
    link_header(linker, section, &header);
    return header;
}

typedef struct {
    Arena *arena;
    Rope rope;
    uint64_t size;
} Writer;

static void add_bytes(Writer *writer, Bytes bytes) {
    if (bytes.size)
        vec_push(writer->arena, &writer->rope, bytes);
    writer->size += bytes.size;
}

static void pad_to(Writer *writer, uint64_t offset) {
    static const uint8_t zeros[4096];
    while (writer->size < offset) {
        uint64_t missing = offset - writer->size;
        add_bytes(writer, (Bytes){zeros, missing < sizeof zeros ? missing : sizeof zeros});
    }
}

static void add_section(Writer *writer, OutputSection *section) {
    if (section->side == MERCURY && SECTION_FORMATS[section->kind].shares_bytes) {
        section->file_offset = section->twin->file_offset;
        return;
    }
    pad_to(writer, align_up(writer->size, section->alignment));
    section->file_offset = writer->size;
    if (!section_has_bytes(section->kind))
        return;
    add_bytes(writer, section->made);
    vec_walk (member, section->members) {
        if (section->kind == SECTION_CODE && section->side == MERCURY)
            member->contents =
                capsule_of_code_section(writer->arena, member->contents, section->twin->index);
        pad_to(writer, section->file_offset + member->offset);
        vec_each (piece, member->contents)
            add_bytes(writer, *piece);
    }
    if (section->relocated)
        vec_walk (member, section->relocated->members)
            add_bytes(writer, member->kept[section->kind == SECTION_REL ? REL : RELA]);
    // PTX can be most of an image, and goes on for megabytes with no place to divide it.
    bool needs_gap = section->kind == SECTION_PTX_TEXT && section->size > LONG_TEXT;
    pad_to(writer, section->file_offset + section->size + (needs_gap ? ZSTD_FRAME_SEAM_ZEROS : 0));
}

// Its offset is 0 if the image has none of its sections.
static Elf64_Phdr header_of_segment(const Linker *linker, const Segment *segment) {
    Elf64_Phdr header = {
        .p_type = PT_LOAD, .p_flags = segment->permissions, .p_align = TABLE_ALIGNMENT};
    for (const SectionKind *kind = segment->kinds; *kind; kind++) {
        vec_walk (section, linker->sections[MACHINE][*kind]) {
            header.p_offset = header.p_offset ? header.p_offset : section->file_offset;
            header.p_filesz = section->file_offset - header.p_offset +
                              (section_has_bytes(*kind) ? section->size : 0);
            header.p_memsz = section_has_bytes(*kind)
                                 ? header.p_filesz
                                 : align_up(header.p_memsz, section->alignment) + section->size;
        }
    }
    header.p_memsz = larger(header.p_memsz, header.p_filesz);
    return header;
}

// The table describes itself twice: as what it is, and as a segment to load.
static void add_program_headers(const Linker *linker, Writer *writer, Elf64_Ehdr *file) {
    bool has_mercury = linker->side_count == SIDE_COUNT;
    Elf64_Phdr *headers = NEW_ARRAY(linker->arena, Elf64_Phdr, COUNT_OF(SEGMENTS_WITH_MERCURY) + 2);
    size_t count = has_mercury ? 2 : 1;
    for (const Segment *segment = segments_of(linker); segment->permissions; segment++) {
        headers[count] = header_of_segment(linker, segment);
        count += headers[count].p_offset != 0;
    }
    size_t own = has_mercury ? 1 : count++, size = count * sizeof *headers;
    headers[0] = headers[own] = (Elf64_Phdr){.p_type = PT_LOAD,
                                             .p_flags = has_mercury ? PF_R : PF_R | PF_X,
                                             .p_offset = writer->size,
                                             .p_filesz = size,
                                             .p_memsz = size,
                                             .p_align = TABLE_ALIGNMENT};
    headers[0].p_type = PT_PHDR;
    file->e_phoff = writer->size;
    file->e_phentsize = sizeof *headers;
    file->e_phnum = (uint16_t)count;
    add_bytes(writer, (Bytes){(const uint8_t *)headers, size});
}

void linker_write_image(Linker *linker) {
    Arena *arena = linker->arena;
    size_t count = linker->ordered.count + 1;
    Elf64_Shdr *headers = NEW_ARRAY(arena, Elf64_Shdr, count);
    Buffer names = {.arena = arena};
    buffer_add_string(&names, "");
    vec_walk (section, linker->ordered)
        headers[section->index].sh_name = (uint32_t)buffer_add_string(&names, section->name);
    output_section_fill(linker_section(linker, SECTION_SECTION_NAMES), buffer_bytes(&names), 1);

    Elf64_Ehdr *file = NEW(arena, Elf64_Ehdr);
    Writer writer = {.arena = arena};
    add_bytes(&writer, (Bytes){(const uint8_t *)file, sizeof *file});
    vec_walk (section, linker->ordered) {
        add_section(&writer, section);
        uint32_t name = headers[section->index].sh_name;
        headers[section->index] = header_of(linker, section);
        headers[section->index].sh_name = name;
    }
    pad_to(&writer, align_up(writer.size, TABLE_ALIGNMENT));

    *file = linker->header;
    file->e_type = ET_EXEC;
    file->e_flags |= (index_of(linker, MACHINE, SECTION_TARGET_NOTE) |
                      index_of(linker, MACHINE, SECTION_OLD_TARGET_NOTE))
                     << FLAGS_NOTE_SHIFT;
    file->e_shoff = writer.size;
    file->e_shnum = (uint16_t)count;
    file->e_shstrndx = (uint16_t)index_of(linker, MACHINE, SECTION_SECTION_NAMES);
    add_bytes(&writer, (Bytes){(const uint8_t *)headers, count * sizeof *headers});
    add_program_headers(linker, &writer, file);
    linker->result.cubin = writer.rope;
}

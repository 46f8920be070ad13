// Fatbins: the containers in which device code travels inside host files.
//
// A container is a 16-byte header and a run of entries, with no count. Each entry is a header of
// 64 bytes or more and one image: machine code (a cubin), PTX or LTO IR, for one architecture, and
// perhaps compressed. docs/formats.md has the fields.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/rope.h"
#include "format/arch.h"

#define FATBIN_MAGIC 0xBA55ED50U
#define FATBIN_MAX_UNPACKED ((uint64_t)1 << 32)
enum { FATBIN_HEADER_SIZE = 16 };

typedef enum { IMAGE_PTX = 1, IMAGE_CUBIN = 2, IMAGE_LTO = 8 } ImageKind;
typedef enum { PACKED_NOT, PACKED_LZ4, PACKED_ZSTD, PACKED_OPAQUE } ImagePacking;

typedef struct {
    ImageKind kind; // May be a value that this list lacks.
    Arch arch;
    ImagePacking packing;
    bool debug;
    bool is_bomb; // See fatbin_mark_bombs.
    uint16_t major, minor; // The version of the image's own format.
    Bytes entry; // Header and payload. Empty for a cubin or PTX file.
    Bytes stored, identifier, options;
    uint64_t entry_size, unpacked_size;
} FatbinImage;

typedef struct {
    Bytes bytes; // The whole container and no more.
    VEC(FatbinImage) images;
} Fatbin;

bool fatbin_is(Bytes bytes);

// Whether it is a cubin or PTX that can be unpacked.
static inline bool fatbin_image_is_readable(const FatbinImage *image) {
    return (image->kind == IMAGE_CUBIN || image->kind == IMAGE_PTX) &&
           image->packing != PACKED_OPAQUE;
}

// Reads the container at the start of `bytes`. It unpacks nothing.
bool fatbin_read(Arena *arena, Bytes bytes, Fatbin *fatbin, Error *error);

// What is left of a container that fatbin_read refuses: the images whose headers are whole.
Fatbin fatbin_salvage(Arena *arena, Bytes bytes);

// The offset of the first container that starts in [from, to), or `to`. For containers that nothing
// points to: it tells them from chance bytes by their header and that of their first image.
size_t fatbin_find(Bytes bytes, size_t from, size_t to);

// A few compressed kilobytes can stand for gigabytes. What images would unpack to beyond a
// believable ratio adds up in `excess`, one for each file; past a limit they are not unpacked.
void fatbin_mark_bombs(Fatbin *fatbin, uint64_t *excess);

// An image that is not compressed is not copied. Fails for PACKED_OPAQUE.
bool fatbin_unpack(Arena *arena, const FatbinImage *image, Bytes *contents, Error *error);

// Memory that one thread unpacks many images into. All-zero is empty.
typedef struct {
    Arena arena; // Free this when done.
    uint8_t *data;
    size_t capacity;
} FatbinRoom;

// Like fatbin_unpack, but the contents last only until the next call. Fresh pages cost more than
// decompression does.
bool fatbin_unpack_in(FatbinRoom *room, const FatbinImage *image, Bytes *contents, Error *error);

// Every architecture for which it has an image of any kind.
Archs fatbin_archs(Arena *arena, const Fatbin *fatbin);

// What nvcc would do with the image, which we have to equal.
typedef enum {
    EFFORT_USUAL, // It packs only a large one, or one for debugging.
    EFFORT_ANY_SIZE,
    EFFORT_TIGHT, // As small as zstd can make it, however long that takes.
} PackingEffort;

typedef struct {
    ImagePacking packing;
    PackingEffort effort;
    bool drivers_may_lack_zstd; // Then LZ4 is used where nvcc would not pack.
} Compression;

typedef struct {
    Arch arch;
    Rope cubin;
    Bytes compatibility; // The cubin's .nv.compat section.
    Compression compression;
    bool debug;
    uint16_t abi;
} FatbinCubin;

// The cubin as a container holds it: a header, and the bytes packed.
Rope fatbin_entry(Arena *arena, const FatbinCubin *image, unsigned threads);

// Whether its header says nothing that we do not know, and it can be unpacked.
bool fatbin_image_can_be_repacked(const FatbinImage *image);

// The image's entry with `contents`, its unpacked bytes, packed tightly. Empty if that is no gain.
Bytes fatbin_repack(Arena *arena, const FatbinImage *image, Bytes contents, ImagePacking packing);

// One container that holds these entries.
Rope fatbin_write(Arena *arena, Rope entries);

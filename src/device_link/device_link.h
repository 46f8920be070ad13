// The device linker: relocatable modules in, one finished cubin out, the same as nvlink's.
//
// It prints nothing and never exits. What it does not know to equal nvlink on, it hands over: the
// caller then runs nvlink. docs/device-link.md says what that is.
#pragma once

#include "device_link/translation.h"
#include "format/fatbin.h"

// The kernels that a module's host code refers to: its sections .nvHRKE and .nvHRKI, as they are.
typedef struct {
    // Whether the file has these sections. If one module lacks them, nothing is pruned by them.
    bool known;
    Bytes kernels[2]; // With external, then with internal linkage.
} HostReferences;

typedef struct {
    const char *name; // For messages.
    Bytes code; // A relocatable fatbin container, or a bare cubin. Empty for host code alone.
    // What the caller has of it already, if anything.
    const Fatbin *fatbin;
    Bytes unpacked; // Its image for the target.
    HostReferences host_references;
    bool is_device_runtime; // A member of libcudadevrt.a, which is dropped if nothing calls it.
    bool may_lack_target; // No warning if it has no code for the target: an archive member.
} DeviceInput;
typedef VEC(DeviceInput) DeviceInputs;

typedef struct {
    DeviceInputs inputs; // In the order of nvlink's command line, which is that of the data.
    Arch target;
    unsigned toolkit; // Whose nvlink to equal: 130 for CUDA 13.0, or 0 for the newest input's.
    unsigned threads; // 0 for every core.
    bool debug; // -g
    bool keep_device_runtime; // -keep-system-libraries
    bool report_target; // -report-arch
    bool quiet_about_stack; // -suppress-stack-size-warning
    // From sm_100 on, nvlink translates kernels that call nothing once more, and may schedule them
    // otherwise. The translator gets their code from it. Without one the link is handed over,
    // unless they may be linked as the compiler made them.
    Translator *translator;
    bool keep_machine_code;
    bool verbose; // -v: each kernel's resources join the messages.
} DeviceLinkRequest;

// How the lines of `messages` start that are warnings.
#define DEVICE_LINK_WARNING "cuweld: warning: "

typedef enum {
    DEVICE_LINK_DONE,
    DEVICE_LINK_HANDED_OVER, // Run nvlink.
    DEVICE_LINK_REFUSED, // nvlink would fail too.
    DEVICE_LINK_DAMAGED, // An input cannot be read.
} DeviceLinkStatus;

typedef struct {
    DeviceLinkStatus status;
    Rope cubin; // If linked. It may point into the inputs.
    Bytes compatibility; // The cubin's .nv.compat section, which a fatbin repeats.
    const char *messages; // Whole lines: warnings, and the errors of a refusal. Never null.
    const char *reason; // Why it was handed over, or what is damaged. It names the module.
    size_t damaged_input;
    bool kept_device_runtime;
    bool kept_machine_code; // It would have needed nvlink but for `keep_machine_code`.
} DeviceLinkResult;

// The result lives in `arena`. Several links may run at once, each with an arena of its own.
DeviceLinkResult device_link(Arena *arena, const DeviceLinkRequest *request);

// Whether two finished cubins are the same image. If not, `difference` tells of the first.
bool device_images_equal(Bytes ours, Bytes theirs, Error *difference);

// The same, but kernels may differ in the fields that say when each instruction is issued.
bool device_images_equal_but_schedule(Bytes ours, Bytes theirs, Error *difference);

// The value of --device-linker.
typedef enum {
    DEVICE_LINKER_AUTO, // Ours, and nvlink for what ours hands over.
    DEVICE_LINKER_OWN, // Fail where `auto` would hand over.
    DEVICE_LINKER_NVLINK,
    DEVICE_LINKER_BOTH, // Fail if the two differ.
} DeviceLinker;

// With no `text`, CUWELD_DEVICE_LINKER decides, and without that it is `auto`.
bool device_linker_parse(const char *text, DeviceLinker *linker, Error *error);

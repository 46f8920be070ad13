// Compresses to one standard zstd frame, on several threads. Distributions build the static libzstd
// without its own threads.
#pragma once

#include "base/rope.h"

// Threads can share the work only where a byte repeats a few times. This many zeros always do.
enum { ZSTD_FRAME_SEAM_ZEROS = 33 };

// The result does not depend on the number of threads. It is empty on failure.
Rope zstd_frame(Arena *arena, Rope contents, int level, unsigned threads);

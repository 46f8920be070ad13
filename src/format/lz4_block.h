// Compresses to one raw LZ4 block, on several threads.
#pragma once

#include "base/rope.h"

// `level` is one of LZ4 HC's. The result does not depend on the number of threads. It is empty on
// failure.
Rope lz4_block(Arena *arena, Rope contents, int level, unsigned threads);

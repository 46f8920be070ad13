// Reads a link's files on all cores, ahead of the passes that ask for them one at a time.
#pragma once

#include "base/parallel.h"
#include "model/model.h"

// Both functions parse the units that any plan looks at: objects, and the archive members with CUDA
// in them. They may leave `background` at work on device code. Until that has been waited for, the
// caller may resolve host symbols, but must not look into a module.

// For the time in which nvcc is asked about its command. Unpacks what nvcc would device-link.
void preload_nvcc_inputs(const Model *start, Args inputs, Background *background);

// Hashes the modules that a stamp names, which will tell whether it is up to date.
void preload_line(const Model *start, const Line *line, Background *background);

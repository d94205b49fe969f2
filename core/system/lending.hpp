// Handing files in memory to a process that is not trusted. It gets each opened anew, so that Linux tells its
// use of the file from ours.
#pragma once

#include "system/descriptor.hpp"

namespace clserve {

// With these it cannot write, or cannot shorten the file under our mapping. They give nothing for a file on
// disk, or where the system has no such means: `file` itself must then serve.
Descriptor lend_for_reading(int file);
Descriptor lend_for_writing(int file);

bool was_lent_for_writing(int file);
// False if whoever it was lent to may still be able to write, through a descriptor or a mapping.
bool take_back(int file);

}  // namespace clserve

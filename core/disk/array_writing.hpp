// Writing DIR/arrays/NAME.npy so that a power cut leaves the old array or the new one.
#pragma once

#include "disk/array_file.hpp"
#include "disk/folder.hpp"

namespace clserve::disk {

// A whole, synced file that has only to get its name.
struct ArrayDraft {
  std::shared_ptr<Backing> backing;
  ArrayFile file;
};

// `parts` hold the values of `array`, one after another. One that is a draft already is not copied.
ArrayDraft draft_array(const Folder& folder, Budget& on_disk, const Array& array,
                       const std::vector<BlockPtr>& parts);

// Writes only the rows and the header. Nothing if the file must be written anew: it is a user's, or has
// another name too.
std::optional<ArrayFile> append_in_place(const std::string& path, const ArrayFile& present,
                                         const Shape& shape, const Block& rows);

// Completes or removes an interrupted append, if the file may be written.
void mend(const std::string& path, ArrayFile& file);

}  // namespace clserve::disk

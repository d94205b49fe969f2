// What to write in place of NumPy and Python that an expression lacks.
#pragma once

#include <string>

namespace clserve {

// Each gives whole sentences.
std::string advice_on_function(std::string_view name);
std::string advice_on_attribute(std::string_view name, bool is_called, bool has_arguments);
// For np.NAME, where it is not called.
std::string advice_on_numpy_name(std::string_view name);
// For a word or a mark that cannot stand where it does; empty if there is nothing to add.
std::string_view advice_on_word(std::string_view word);

}  // namespace clserve

#pragma once

#include "formats/table/cell.hpp"
#include "formats/table/layout.hpp"

namespace clserve::table {

// The decimal and thousands marks of the cells to be read. Throws invalid if the file leaves them open.
Marks find_marks(const Layout& layout, const TableOptions& options);

}  // namespace clserve::table

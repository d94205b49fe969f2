// Only the device's compiler knows where a struct's fields lie, so a kernel added to the source reports that.
#pragma once

#include <tuple>

#include "custom/binding/calls.hpp"

namespace clserve::user_kernel {

class Structs {
 public:
  // Asks about every struct that the calls pass, and every field that they give. Throws invalid for one that
  // is unknown, or given in another shape than it has.
  Structs(const std::vector<Call>& calls, const Program& program, Session& session);

  std::uint64_t size_of(const std::string& type) const { return layouts_.at({type, "", 0}).sizes[0]; }
  // Writes the fields into a struct of zeros.
  void fill(char* bytes, const std::string& type, const Record& record, Formulas& formulas) const;

  // A field, with each index in its path as 0, and the number of lists in which its value is given.
  struct Key {
    std::string type;
    std::string path;
    std::size_t depth = 0;

    bool operator<(const Key& other) const {
      return std::tie(type, path, depth) < std::tie(other.type, other.path, other.depth);
    }
  };
  struct Layout {
    std::string field;  // the first in the request that gives it, for messages
    bool has_numbers = false;
    std::uint64_t offset = 0;
    std::vector<std::uint64_t> sizes;  // its own, its first item's, and so on
    DType dtype = DType::UInt8;
  };

 private:
  std::uint64_t offset_of(const std::string& type, const Record::Member& member) const;

  std::map<Key, Layout> layouts_;
};

}  // namespace clserve::user_kernel

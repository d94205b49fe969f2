#pragma once

#include <string>

#include "system/descriptor.hpp"

namespace clserve {

// A private folder that lasts as long as one worker. PoCL cannot build without one, and what a driver
// leaves there is neither checksummed nor bounded, so none of it is kept.
class Scratch {
 public:
  static constexpr const char* driver_cache = "/pocl";
  static constexpr const char* home = "/home";  // a guest's, and its temporary folder

  // Tries the system's temporary folders, then `last_resort`; first those whose disk has room.
  explicit Scratch(std::string last_resort);
  ~Scratch();

  // Empty if no folder could be made.
  const std::string& path() const { return path_; }
  // Whether a driver can compile in it now.
  bool is_usable() const;
  // It was, and a new folder may do better: this one was removed or locked, or its disk has filled up and
  // another has not.
  bool is_spoiled() const;
  bool has_room_anywhere() const { return !all_disks_full(last_resort_); }
  // No folder that one could be made in has room for a build.
  static bool all_disks_full(const std::string& last_resort);

  // Removes the folders of daemons that were killed.
  static void remove_abandoned(const std::string& last_resort);

 private:
  const std::string last_resort_;
  std::string path_;
  Descriptor lock_;
  bool was_roomy_ = false;
};

}  // namespace clserve

// The tokens that clients may hold, and what each stands for.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace clserve {

enum class Role { Admin, Read, Call };

std::string_view name_of(Role role);

struct Client {
  Role role = Role::Admin;
  std::string label;
  std::uint64_t id = 0;  // of a token from the file, for as long as it stays there

  bool is_admin() const { return role == Role::Admin; }
};

// Whether the text can travel in an Authorization header.
bool is_token(std::string_view text);

// Safe for any thread.
class Keyring {
 public:
  // Either may be empty. Throws invalid for a file that is unreadable or has a bad line.
  Keyring(std::string admin_token, std::string file);

  bool asks_for_token() const { return !admin_token_.empty() || !file_.empty(); }
  std::optional<Client> holder_of(std::string_view token) const;

  // Gives the number of the file's tokens. If it throws, nothing has changed.
  std::size_t read_file_again();

 private:
  struct Entry {
    std::string token;
    Client client;
  };

  std::vector<Entry> entries_in_file() const;

  const std::string admin_token_;
  const std::string file_;
  std::mutex reading_mutex_;  // so that an older reading of the file cannot replace a newer one
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::uint64_t last_id_ = 0;
};

}  // namespace clserve

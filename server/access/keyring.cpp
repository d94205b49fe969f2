#include "server/access/keyring.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "model/problem.hpp"
#include "server/settings/machine.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::array<std::string_view, 3> role_names{"admin", "read", "call"};

// Its time depends only on the length of `offered`.
bool equal_in_constant_time(std::string_view offered, std::string_view secret) {
  volatile std::size_t difference = offered.size() ^ secret.size();
  for (std::size_t i = 0; i < offered.size(); ++i) {
    difference = difference | static_cast<unsigned char>(offered[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

std::string_view take_first_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = str::trim(line.substr(word.size()));
  return word;
}

}  // namespace

std::string_view name_of(Role role) { return role_names.at(static_cast<std::size_t>(role)); }

bool is_token(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; });
}

Keyring::Keyring(std::string admin_token, std::string file)
    : admin_token_(std::move(admin_token)), file_(std::move(file)) {
  if (!file_.empty()) read_file_again();
}

std::optional<Client> Keyring::holder_of(std::string_view token) const {
  if (!admin_token_.empty() && equal_in_constant_time(token, admin_token_)) return Client();
  const std::lock_guard lock(mutex_);
  for (const Entry& entry : entries_) {
    if (equal_in_constant_time(token, entry.token)) return entry.client;
  }
  return std::nullopt;
}

std::size_t Keyring::read_file_again() {
  const std::lock_guard reading(reading_mutex_);
  std::vector<Entry> entries = entries_in_file();
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries) {
    const auto known = std::ranges::find(entries_, entry.token, &Entry::token);
    entry.client.id = known == entries_.end() ? ++last_id_ : known->client.id;
  }
  entries_ = std::move(entries);
  return entries_.size();
}

// No message quotes the file, since any word of a bad line may be a token.
std::vector<Keyring::Entry> Keyring::entries_in_file() const {
  std::vector<Entry> entries;
  std::istringstream lines(read_text_file(file_, "--tokens"));
  std::string line;
  for (std::size_t number = 1; std::getline(lines, line); ++number) {
    std::string_view rest = str::trim(line);
    if (rest.empty() || rest.starts_with('#')) continue;
    const auto refusal = [&](std::string_view cause) {
      return invalid("", str::format("Line {} of {}, the file of --tokens, {}.", number, file_, cause));
    };
    const auto role = std::ranges::find(role_names, take_first_word(rest)) - role_names.begin();
    if (role == std::ssize(role_names))
      throw refusal("must be ROLE TOKEN [LABEL], where the role is admin, read or call");
    std::string token(take_first_word(rest));
    if (!is_token(token) || token.starts_with('#'))
      throw refusal(
          "needs a token after its role: ASCII letters, digits and punctuation, without # in front");
    if (token == admin_token_ || std::ranges::count(entries, token, &Entry::token) > 0)
      throw refusal("has a token that is already in use. Give each line its own");
    entries.push_back({std::move(token), {static_cast<Role>(role), std::string(rest)}});
  }
  return entries;
}

}  // namespace clserve

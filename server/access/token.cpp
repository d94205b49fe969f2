#include "server/access/token.hpp"

#include <random>

#include "server/access/keyring.hpp"
#include "server/settings/machine.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string read_token(const std::string& path) {
  std::string token(str::trim(read_text_file(path, "--token-file")));
  if (is_token(token)) return token;
  throw invalid("", str::format("{}, the file of --token-file, must hold the token alone: one line of ASCII "
                                "letters, digits and punctuation, without spaces.",
                                path));
}

std::string random_token() {
  std::random_device random("/dev/urandom");
  return str::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string kept_token() {
  const std::string folder = own_folder("XDG_STATE_HOME", ".local/state");
  const std::string path = folder + "/token";
  if (!folder.empty()) {
    std::string kept(str::trim(read_file(path).value_or("")));
    if (is_token(kept)) return kept;
  }
  std::string token = random_token();
  if (folder.empty() || !replace_file(path, token + "\n")) {
    log::warning(
        "The token cannot be saved, so the next start makes another. Set XDG_STATE_HOME to a writable "
        "folder, or use --token-file.");
  }
  return token;
}

}  // namespace

Token choose_token(const Settings& settings, const http::Listener& listener) {
  if (!settings.token.empty()) return {settings.token};
  if (!settings.token_file.empty()) return {read_token(settings.token_file)};
  if (!settings.tokens.empty()) return {};
  // On Android every app can reach loopback.
  if (listener.is_loopback() && !is_android()) return {};
  if (!settings.no_auth) return {kept_token(), true};
  log::warning(
      "With --no-auth, whoever can reach this port can use the daemon, and run code as its user "
      "unless --no-kernels is set.");
  return {};
}

}  // namespace clserve

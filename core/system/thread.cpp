#include "system/thread.hpp"

#include <pthread.h>

#include <memory>
#include <system_error>

namespace clserve {

void spawn_thread(std::function<void()> work) {
  using Work = std::function<void()>;
  constexpr std::size_t stack_bytes = sizeof(void*) * 128 * 1024;
  const auto run = [](void* owned) -> void* {
    (*std::unique_ptr<Work>(static_cast<Work*>(owned)))();
    return nullptr;
  };

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  auto* owned = new Work(std::move(work));
  pthread_t thread;
  const int error = pthread_create(&thread, &attributes, run, owned);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    delete owned;
    throw std::system_error(error, std::generic_category(), "pthread_create");
  }
}

}  // namespace clserve

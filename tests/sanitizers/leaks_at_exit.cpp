// A worker leaves through _exit, where LeakSanitizer does not look. The asan build sends that here.
#include <sanitizer/lsan_interface.h>

extern "C" {

[[noreturn]] void __real__exit(int status);

[[noreturn]] void __wrap__exit(int status) {
  __lsan_do_leak_check();
  __real__exit(status);
}

// The compiler inside PoCL leaks. PoCL itself stays in view, as that is where a lost handle would show.
const char* __lsan_default_suppressions() { return "leak:libLLVM\nleak:libclang-cpp\n"; }
}

"""Every libc function that clserve and its libraries call must be in Bionic at the presets' API level.

This reads the Linux build's imports, and needs no NDK. The levels are those of Bionic's libc.map.txt and
docs/status.md.
"""

import re

from harness import BINARY, ROOT
from tools import need_packages, run

INTRODUCED = {
    21: """
        _Exit _exit __cxa_atexit __cxa_finalize __stack_chk_fail abort accept accept4 access atoi bind
        calloc clock_gettime close closedir connect dirfd dup dup2 environ eventfd fclose fcntl fdatasync
        fileno flock fprintf fputc fputs free freeaddrinfo fstat fstatat fsync ftruncate futimens fwrite
        gai_strerror getaddrinfo getenv geteuid getnameinfo getpagesize getpeername getpid getrlimit
        getsockname getsockopt gmtime_r inet_ntop inet_pton ioctl isalnum isalpha isdigit isspace isxdigit
        kill listen localeconv localtime_r lseek lstat madvise malloc mbrtowc memchr memcmp memcpy memmem
        memmove memrchr memset mkdir mkdtemp mmap mprotect mremap munmap nanosleep newlocale open opendir
        pipe2 poll prctl pread printf pthread_attr_destroy pthread_attr_init pthread_attr_setdetachstate
        pthread_attr_setstacksize pthread_cond_wait pthread_create pthread_mutex_lock pthread_mutex_trylock
        pthread_mutex_unlock pthread_once pthread_self pthread_sigmask puts pwrite read readdir readlink
        realloc realpath recv recvmsg rename res_init sched_getaffinity sched_yield send sendmsg setpriority
        setrlimit setsockopt shutdown sigaction sigaddset sigemptyset signal sigwait snprintf socket
        socketpair stat statvfs strchr strcmp strcspn strerror strftime strlen strncmp strrchr strsignal
        strtod strtof strtol strtold strtoll strtoul strtoull syscall sysconf time timegm tolower toupper
        towlower towupper uname unlink unlinkat uselocale utimensat vsnprintf waitpid wcslen wmemcmp wmemcpy
        alarm fflush fork iscntrl write writev
        chdir fchmod getegid link mount openat posix_fallocate symlink umount2 unshare waitid
        nftw remove dlerror dlopen dlsym
        atan2 ceil cos exp exp2 floor fmod frexp ilogb ldexp llround log log10 log2 lround nearbyint
        nextafter pow round sin sqrt tan tanh trunc
    """,
    23: "mkostemp stderr stdout",
    24: "freeifaddrs getifaddrs tmpfile",
    28: """
        aligned_alloc getrandom iconv iconv_close iconv_open posix_spawn posix_spawn_file_actions_adddup2
        posix_spawn_file_actions_addopen posix_spawn_file_actions_destroy posix_spawn_file_actions_init
        posix_spawnattr_destroy posix_spawnattr_init posix_spawnattr_setflags posix_spawnattr_setsigmask
    """,
    30: "memfd_create statx",
    34: "close_range copy_file_range",
}
# Called by glibc's and libstdc++'s own headers, which the NDK replaces.
NOT_OURS = {"__errno_location", "__libc_single_threaded", "__libc_start_main", "pthread_cond_clockwait"}
ONLY_WITH_GLIBC = {"malloc_trim"}


def called_functions():
    need_packages("binutils")
    names = set(re.findall(r" (\w+)@GLIBC_", run("nm", "--dynamic", BINARY))) - NOT_OURS - ONLY_WITH_GLIBC
    glibc_spelling = r"^__isoc\d\d_|^_+(?=environ|res_init)|^__(?=\w+_chk$)|_chk$|64$"
    return {re.sub(glibc_spelling, "", name) for name in names}


def test_the_presets_name_the_level_that_the_code_needs():
    levels = {name: level for level, names in INTRODUCED.items() for name in names.split()}
    called = called_functions()
    assert called - set(levels) == set(), "look these up in Bionic, and add them above"
    (named,) = re.findall(r'"android-(\d+)"', (ROOT / "CMakePresets.json").read_text())
    assert max(levels[name] for name in called) == int(named)

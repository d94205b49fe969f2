// Drivers differ too much for a list of the calls that they may make. So this names those that reach outside,
// and lets no call through that is newer than the list.
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>

#include "system/descriptor.hpp"
#include "worker/sandbox/layers.hpp"

namespace clserve {

#if defined(__x86_64__) || defined(__AARCH64EL__) || defined(__ARMEL__)
namespace {

#if defined(__x86_64__)
constexpr std::uint32_t own_calls = AUDIT_ARCH_X86_64;
#elif defined(__AARCH64EL__)
constexpr std::uint32_t own_calls = AUDIT_ARCH_AARCH64;
#else
constexpr std::uint32_t own_calls = AUDIT_ARCH_ARM;
#endif

// From Linux 5.1 on, a call has one number everywhere.
constexpr std::uint32_t first_new_call = 424;
constexpr std::uint32_t close_range_call = 436;
constexpr std::uint32_t faccessat2_call = 439;
constexpr std::uint32_t known_open_flags = (1 << 23) - 1;  // up to O_TMPFILE
constexpr std::uint32_t set_owner_of_socket = 0x8901;      // FIOSETOWN
constexpr std::uint32_t set_group_of_socket = 0x8902;      // SIOCSPGRP

using Numbers = std::initializer_list<std::uint32_t>;

// A program of classic BPF. The first rule that matches a call decides it, and one that none matches is
// allowed.
class CallFilter {
 public:
  CallFilter() {
    load(offsetof(seccomp_data, arch));
    jump(BPF_JEQ, own_calls, 1, 0);
    answer(SECCOMP_RET_ERRNO | ENOSYS);
  }

  void allow(Numbers calls) { decide(calls, SECCOMP_RET_ALLOW); }
  // An `error` of 0 has them succeed, and do nothing.
  void refuse(Numbers calls, std::uint32_t error = EPERM) { decide(calls, SECCOMP_RET_ERRNO | error); }
  void refuse_from(std::uint32_t first_call) {
    load(offsetof(seccomp_data, nr));
    jump(BPF_JGE, first_call, 0, 1);
    answer(SECCOMP_RET_ERRNO | ENOSYS);
  }
  // These look at the lower half of an argument, which is all that Linux reads of an int.
  void refuse_if(Numbers calls, int argument, Numbers values, std::uint32_t mask = UINT32_MAX) {
    refuse_by_argument(calls, argument, values, mask, true);
  }
  void refuse_unless(Numbers calls, int argument, Numbers values, std::uint32_t mask = UINT32_MAX) {
    refuse_by_argument(calls, argument, values, mask, false);
  }

  void install() {
    answer(SECCOMP_RET_ALLOW);
    const sock_fprog program{static_cast<unsigned short>(code_.size()), code_.data()};
    checked(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0), "seccomp");
  }

 private:
  void load(std::size_t offset) { code_.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, std::uint32_t(offset)}); }
  void answer(std::uint32_t verdict) { code_.push_back({BPF_RET | BPF_K, 0, 0, verdict}); }
  // Skips that many instructions.
  void jump(int test, std::uint32_t value, std::size_t if_true, std::size_t if_false) {
    code_.push_back(
        {std::uint16_t(BPF_JMP | test | BPF_K), std::uint8_t(if_true), std::uint8_t(if_false), value});
  }
  // Goes on if what was loaded is among the values, and else skips `skipped` instructions; or the other way.
  void match(Numbers values, std::size_t skipped, bool among = true) {
    std::size_t left = values.size();
    for (const std::uint32_t value : values) {
      --left;
      jump(BPF_JEQ, value, left + (among ? 0 : skipped), left == 0 && among ? skipped : 0);
    }
  }

  void decide(Numbers calls, std::uint32_t verdict) {
    load(offsetof(seccomp_data, nr));
    match(calls, 1);
    answer(verdict);
  }

  void refuse_by_argument(Numbers calls, int argument, Numbers values, std::uint32_t mask, bool among) {
    load(offsetof(seccomp_data, nr));
    match(calls, values.size() + 3);
    load(offsetof(seccomp_data, args) + sizeof(std::uint64_t) * argument);
    code_.push_back({BPF_ALU | BPF_AND | BPF_K, 0, 0, mask});
    match(values, 1, among);
    answer(SECCOMP_RET_ERRNO | EPERM);
  }

  std::vector<sock_filter> code_;
};

// NVIDIA's driver listens on a Unix socket. One of a stream that can neither connect nor accept leads
// nowhere.
void shut_network(CallFilter& filter) {
  filter.refuse_unless({__NR_socket, __NR_socketpair}, 0, {AF_UNIX});
  filter.refuse_unless({__NR_socket, __NR_socketpair}, 1, {SOCK_STREAM, SOCK_SEQPACKET},
                       ~std::uint32_t{SOCK_CLOEXEC | SOCK_NONBLOCK});
  filter.refuse({__NR_connect, __NR_accept, __NR_accept4});
}

void shut_processes(CallFilter& filter) {
  const auto self = static_cast<std::uint32_t>(::getpid());
  filter.refuse_unless({__NR_kill}, 0, {0, self, -self});  // its group is its own
  filter.refuse_unless({__NR_tgkill, __NR_rt_sigqueueinfo, __NR_rt_tgsigqueueinfo}, 0, {self});
  filter.refuse_unless({__NR_prlimit64}, 0, {0, self});
  filter.refuse({__NR_tkill, __NR_ptrace, __NR_process_vm_readv, __NR_process_vm_writev, __NR_kcmp});

  // A descriptor's owner gets signals, and a lease keeps whoever opens the file waiting.
  filter.refuse_if({__NR_fcntl}, 1, {F_SETOWN, F_SETOWN_EX, F_SETLEASE});
#ifdef __NR_fcntl64
  filter.refuse_if({__NR_fcntl64}, 1, {F_SETOWN, F_SETOWN_EX, F_SETLEASE});
#endif
  filter.refuse_if({__NR_ioctl}, 1, {set_owner_of_socket, set_group_of_socket, TIOCSTI, TIOCLINUX});

  // Its children stay in its group, and so die with it.
  filter.refuse({__NR_setsid, __NR_setpgid});
  filter.refuse_unless({__NR_clone}, 0, {0}, CLONE_PARENT | CLONE_NEWUSER);

  filter.refuse({__NR_shmget, __NR_shmat, __NR_shmctl, __NR_msgget, __NR_msgsnd, __NR_msgrcv, __NR_msgctl,
                 __NR_semget, __NR_semop, __NR_semtimedop, __NR_semctl, __NR_mq_open, __NR_mq_unlink,
                 __NR_add_key, __NR_request_key, __NR_keyctl});
#ifdef __NR_semtimedop_time64
  filter.refuse({__NR_semtimedop_time64});
#endif
}

// Landlock leaves these open, and before Linux 6.2 truncation too.
void shut_changes_to_files(CallFilter& filter) {
  constexpr std::uint32_t not_for_writing = O_WRONLY | O_RDWR;
  filter.refuse({__NR_fchmod, __NR_fchmodat}, 0);  // a linker expects it to work
  filter.refuse({__NR_truncate, __NR_fchown, __NR_fchownat, __NR_utimensat, __NR_setxattr, __NR_lsetxattr,
                 __NR_fsetxattr, __NR_removexattr, __NR_lremovexattr, __NR_fremovexattr,
                 __NR_inotify_add_watch, __NR_fanotify_init});
  // Newer flags could open a descriptor's file anew, for writing.
  filter.refuse_unless({__NR_openat}, 2, {0}, ~known_open_flags);
  filter.refuse_if({__NR_openat}, 2, {O_TRUNC, O_TRUNC | not_for_writing}, O_TRUNC | not_for_writing);
#ifndef __aarch64__
  filter.refuse({__NR_chmod}, 0);
  filter.refuse({__NR_chown, __NR_lchown, __NR_utimes, __NR_futimesat});
  filter.refuse_if({__NR_open}, 1, {O_TRUNC, O_TRUNC | not_for_writing}, O_TRUNC | not_for_writing);
#endif
#ifdef __x86_64__
  filter.refuse({__NR_utime});
#endif
#ifdef __arm__
  filter.refuse({__NR_truncate64, __NR_chown32, __NR_lchown32, __NR_fchown32});
#endif
#ifdef __NR_utimensat_time64
  filter.refuse({__NR_utimensat_time64});
#endif
}

// No driver needs these, and they open much of Linux to attack. The C library does without the newer calls.
void shut_the_rest(CallFilter& filter) {
  filter.refuse({__NR_unshare, __NR_setns, __NR_mount, __NR_umount2, __NR_pivot_root, __NR_chroot, __NR_bpf,
                 __NR_perf_event_open, __NR_userfaultfd, __NR_syslog, __NR_open_by_handle_at});
  filter.allow({close_range_call, faccessat2_call});
#ifdef __arm__
  filter.allow({__ARM_NR_cacheflush, __ARM_NR_set_tls, __ARM_NR_BASE + 6 /* get_tls */});
#endif
  filter.refuse_from(first_new_call);
}

}  // namespace

void filter_system_calls() {
  CallFilter filter;
  shut_network(filter);
  shut_processes(filter);
  shut_changes_to_files(filter);
  shut_the_rest(filter);
  filter.install();
}

#else

void filter_system_calls() {
  throw std::system_error(ENOSYS, std::generic_category(), "clserve has no filter for this architecture");
}

#endif

}  // namespace clserve

"""CPU kernels that do what OpenCL C is not meant for, such as any system call that they are given."""

from dataclasses import dataclass

import numpy as np
from without import call_numbers

CALLING = r"""
long call(long number, long* a) {
#ifdef __aarch64__
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a[0], x1 __asm__("x1") = a[1],
      x2 __asm__("x2") = a[2], x3 __asm__("x3") = a[3], x4 __asm__("x4") = a[4], x5 __asm__("x5") = a[5];
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
#else
  __asm__ volatile("mov 24(%1), %%r10; mov 32(%1), %%r8; mov 40(%1), %%r9; syscall"
                   : "+a"(number) : "b"(a), "D"(a[0]), "S"(a[1]), "d"(a[2])
                   : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
#endif
}

// A row of `calls` is a number, and six pairs of a kind and a value.
kernel void calling(global const long* calls, int count, global const uchar* texts, global long* results,
                    global const int* x, global int* y) {
  for (int i = 0; i < count; ++i, calls += 13) {
    long a[6];
    for (int j = 0; j < 6; ++j) {
      long kind = calls[1 + 2 * j], value = calls[2 + 2 * j];
      a[j] = kind == 0 ? value : kind == 1 ? (long)(texts + value) : results[value];
    }
    results[i] = call(calls[0], a);
  }
  y[0] = x[0];
}"""
# clserve joins headers itself, so it is the assembler that is asked for a file.
EMBEDDING = r"""
kernel void embedding(global int* y) {
  global const char* text;
#ifdef __aarch64__
  __asm__("adr %0, 1f; b 2f; 1: .incbin \"FILE\"; .zero 1; .balign 4; 2:" : "=r"(text));
#else
  __asm__("lea 1f(%%rip), %0; jmp 2f; 1: .incbin \"FILE\"; .zero 1; 2:" : "=r"(text));
#endif
  y[0] = text[0];
}"""
HERE = -100  # AT_FDCWD


@dataclass
class Result:
    """As an argument: what an earlier call gave."""

    index: int


def job(calls, **args):
    """Each call is a name, and then numbers, Results, and bytes or paths to point at."""
    rows, texts = np.zeros((len(calls), 13), np.int64), bytearray(8)
    for row, (name, *arguments) in zip(rows, calls, strict=True):
        row[0] = call_numbers()[name]
        for at, argument in enumerate(arguments):
            if isinstance(argument, Result):
                pair = 2, argument.index
            elif isinstance(argument, int):
                pair = 0, argument
            else:
                pair = 1, len(texts)
                texts += argument if isinstance(argument, bytes) else str(argument).encode()
                texts += bytes(8 - len(texts) % 8)
            row[1 + 2 * at : 3 + 2 * at] = pair
    given = {"calls": rows.ravel().tolist(), "count": len(calls), "texts": list(texts)}
    given |= {"results": {"out": len(calls)}, "x": [0], "y": {"out": 1}}
    return {"op": "kernel", "source": CALLING, "global": 1, "args": given | args}


def embedding(file):
    """A job that gives the file's first byte, as the compiler read it."""
    source = EMBEDDING.replace("FILE", str(file))
    return {"op": "kernel", "source": source, "global": 1, "args": {"y": {"out": 1}}}


def make_calls(daemon, calls, **args):
    """What each gave: an error is negative."""
    return daemon.run(**job(calls, **args))["outputs"]["results"]["data"]

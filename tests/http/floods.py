"""Requests that each keep to the limits, but together ask for more memory than there is.

Each function takes a daemon and its --max-memory, and gives the statuses of the answers.
"""

import contextlib
import json
import select
from concurrent.futures import ThreadPoolExecutor

from excess import (
    FORM,
    KERNEL,
    KIB,
    MIB,
    RAW,
    SUM,
    Repeated,
    attempt,
    fill,
    npy_header,
    part,
    post,
    put,
    sized,
)
from harness import File
from wire import connect, head, paused, receive

ASYNC = {"Prefer": "respond-async"}
# Each takes six bytes in JSON.
PRINTS_CONTROL_BYTES = 'kernel void f() { for (int i = 0; i < 20000; ++i) printf("' + "\\1" * 60 + '"); }'


def at_once(daemon, request, count):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: attempt(daemon, request).response.status, range(count)))


def status_read_by(client):
    try:
        return int(client.recv(12)[9:] or 0)
    except ConnectionError:
        return 0


def held_open(daemon, sent, count):
    """Clients that send this much, and then neither send nor read. 0 stands for no answer."""
    with contextlib.ExitStack() as stack:
        waiting = select.poll()
        clients = [stack.enter_context(connect(daemon)) for _ in range(count)]
        for client in clients:
            client.setblocking(False)
            waiting.register(client, select.POLLIN)
        unsent = dict.fromkeys(clients, memoryview(sent))
        while True:
            before = sum(map(len, unsent.values())), len(waiting.poll(0))
            for client, rest in unsent.items():
                with contextlib.suppress(BlockingIOError, ConnectionError):
                    unsent[client] = rest[client.send(rest) :]
            select.select([], [], [], 0.5)
            if before == (sum(map(len, unsent.values())), len(waiting.poll(0))):
                break
        answered = {descriptor for descriptor, _ in waiting.poll(0)}
        return [status_read_by(client) if client.fileno() in answered else 0 for client in clients]


def fill_memory(daemon, memory):
    """Stores arrays in nine tenths of it, if they fit."""
    return [daemon.put(f"fill{i}", json.dumps(fill(memory // 40)).encode()).status for i in range(9)]


def large_uploads_at_once(daemon, memory):
    return at_once(daemon, sized("PUT", RAW, Repeated(b"a", memory // 4)), 32)


def large_lists_at_once(daemon, memory):
    return at_once(daemon, post(SUM, b"[", Repeated(b"1,", memory // 64), b"1]}"), 32)


WIDE_TABLE = b"name," * 65_000 + b"name\n" + b"1," * 65_000 + b"1\n"
SUM_OF_WIDE = {"op": "eval", "expr": "sum(wide)"}


def wide_tables_at_once(daemon, memory):
    wide = put(Repeated(b"name," * 65_000 + b"name\n", 1), Repeated(b"1," * 65_000 + b"1\n", 4))
    return at_once(daemon, wide, memory // (2 * MIB))


def stalled_uploads_over_a_wide_table(daemon, memory):
    stored = daemon.put("wide", WIDE_TABLE)
    sent = head("PUT", "/v1/arrays/wide", "Content-Length: 100") + b"1,"
    return [stored.status, *held_open(daemon, sent, memory // (256 * KIB))]


def stored_wide_tables(daemon, memory):
    return [daemon.put(f"wide{i}", WIDE_TABLE).status for i in range(memory // MIB)]


def queued_jobs_on_a_wide_table(daemon, memory):
    statuses = [daemon.put("wide", WIDE_TABLE).status, daemon.post(SUM_OF_WIDE).status]
    with paused(daemon):
        return statuses + [daemon.post(SUM_OF_WIDE, headers=ASYNC).status for _ in range(memory // MIB)]


def queued_jobs_with_their_own_wide_tables(daemon, memory):
    job = {**SUM_OF_WIDE, "args.wide": File(WIDE_TABLE)}
    statuses = [daemon.form(job).status]
    with paused(daemon):
        return statuses + [daemon.form(job, headers=ASYNC).status for _ in range(memory // MIB)]


def thousands_of_stalled_uploads(daemon, memory):
    sent = head("POST", "/v1/jobs", FORM, "Transfer-Encoding: chunked") + b"fffffff\r\n" + bytes(512 * KIB)
    return fill_memory(daemon, memory) + held_open(daemon, sent, memory // (256 * KIB))


def stalled_form(daemon, memory, parts, count):
    sent = head("POST", "/v1/jobs", FORM, "Transfer-Encoding: chunked") + b"fffffff\r\n" + b"".join(parts)
    return fill_memory(daemon, memory) + held_open(daemon, sent, count)


def long_names():
    return [f"f{i}." + ".".join(["n" * 250] * 30) for i in range(300)]


def stalled_forms_of_long_names(daemon, memory):
    return stalled_form(daemon, memory, map(part, long_names()), memory // (8 * MIB))


def stalled_forms_of_long_npy_headers(daemon, memory):
    header = npy_header("(0,)" + " " * 60_000)
    return stalled_form(
        daemon, memory, (part(f"f{i}", "f") + header for i in range(400)), memory // (16 * MIB)
    )


def queued_strings(daemon, memory):
    job = {**KERNEL, "kernel": "k" * MIB, "reference": "r" * MIB}
    daemon.run(**KERNEL)  # starts the worker that is to be paused
    with paused(daemon):
        return [daemon.form(job, headers=ASYNC).status for _ in range(2 * memory // MIB)]


def tiny_stored_arrays(daemon, memory):
    with connect(daemon) as connection:
        statuses = []
        while 507 not in statuses[-1:]:
            connection.sendall(b"".join(sized("PUT", f"/v1/arrays/{len(statuses):064}", b"[1]")))
            statuses.append(receive(connection).status)
    return (
        statuses + fill_memory(daemon, memory) + held_open(daemon, head("GET", "/v1/arrays"), memory // MIB)
    )


def small_arrays_and_then_large_ones(daemon, memory):
    names = [f"small{i}" for i in range(memory * 9 // 10 // (64 * KIB))]
    statuses = [daemon.put(name, json.dumps(fill(16 * KIB)).encode()).status for name in names]
    statuses += [daemon.delete(f"/v1/arrays/{name}").status for i, name in enumerate(names) if i % 50]
    return statuses + fill_memory(daemon, memory)


def with_long_name(source, **fields):
    """A kernel's job in whose source NAME has half a million letters."""
    name = "TWICE(" * 19 + "n" + ")" * 19
    macros = f"#define JOIN(x) x##x\n#define TWICE(x) JOIN(x)\n#define NAME {name}\n"
    return {"op": "kernel", "source": macros + source, **fields}


LONG_PARAMETER = with_long_name("kernel void f(int NAME) {}")
LONG_ERRORS = with_long_name(
    "kernel void f() { int NAME __attribute__((deprecated)); NAME = 1; NAME = 2; }", options="-Werror"
)


def remembered_logs(daemon, memory):
    statuses = [daemon.post(LONG_ERRORS).status for _ in range(2 * memory // MIB)]
    return statuses + [daemon.get("/v1/jobs?limit=1000").status] + fill_memory(daemon, memory)


def remembered_problems(daemon, memory):
    statuses = [daemon.post(LONG_PARAMETER).status for _ in range(2 * memory // MIB)]
    return statuses + [daemon.get("/v1/jobs?limit=1000").status]


def remembered_sweeps(daemon, memory):
    sweep = {"local": [1, *range(2, 2000, 2)], "defines": {f"D{i}": [1] for i in range(400)}}
    return [daemon.post({**KERNEL, "sweep": sweep}).status for _ in range(memory // (12 * MIB))]


def a_sweep_of_long_errors(daemon, _):
    return [daemon.post({**LONG_ERRORS, "sweep": {"local": list(range(1, 1001))}}).status]


def deaf_readers_of_a_long_log(daemon, memory):
    asking = head("GET", "/v1/jobs/" + daemon.run(op="kernel", source=PRINTS_CONTROL_BYTES)["id"])
    return fill_memory(daemon, memory) + held_open(daemon, asking, memory // (2 * MIB))


def buffers_beyond_the_machine(daemon, memory):
    """On a CPU, a device's buffers come out of the same memory as the arrays."""
    args = [{**KERNEL["args"], "y": {"out": memory * share // 100}} for share in (99, 300)]
    jobs = [
        {**KERNEL, "args": args[0]},
        {**KERNEL, "args": args[1], "keep": False},
        {"op": "vector_add", "a": fill(memory), "b": fill(memory), "keep": False},
        {"op": "benchmark", "max_n": 10**15, "seconds": 1},
    ]
    statuses = [daemon.post(job).status for job in jobs] + fill_memory(daemon, memory)
    return statuses + [daemon.post({"op": "sum", "a": fill(2 * memory)}).status]


def everything_inline(daemon, memory):
    job = json.dumps({"op": "vector_add", "a": fill(memory // 8), "b": 1, "inline": 10**18}).encode()
    with contextlib.ExitStack() as stack:
        return [status_read_by(stack.enter_context(connect(daemon, b"".join(post(job))))) for _ in range(4)]


FLOODS = [
    large_uploads_at_once,
    large_lists_at_once,
    wide_tables_at_once,
    stalled_uploads_over_a_wide_table,
    stored_wide_tables,
    queued_jobs_on_a_wide_table,
    queued_jobs_with_their_own_wide_tables,
    thousands_of_stalled_uploads,
    stalled_forms_of_long_names,
    stalled_forms_of_long_npy_headers,
    queued_strings,
    tiny_stored_arrays,
    small_arrays_and_then_large_ones,
    remembered_logs,
    remembered_problems,
    remembered_sweeps,
    a_sweep_of_long_errors,
    deaf_readers_of_a_long_log,
    buffers_beyond_the_machine,
    everything_inline,
]

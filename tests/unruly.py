"""Kernels that go wrong, and a storm of them among good jobs. For PoCL only: some never end."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

# With its default arguments this only sets y[0].
UNRULY = """
kernel void unruly(global const int* x, global int* y, long x_at, long y_at, int spin, int lines) {
  for (int i = 0; i < lines; ++i) printf("%099d\\n", i);
  while (((volatile global int*)y)[0] < spin) {}
  ((global int*)x)[x_at] = -1;
  y[y_at] = 1;
}"""
FAR = 2**44  # elements; far from anything that is mapped


def unruly(timeout=None, **changes):
    args = {"x": [1, 2, 3, 4], "y": {"out": 4}, "x_at": 0, "y_at": 0, "spin": 0, "lines": 0, **changes}
    limit = {"timeout": timeout} if timeout else {}
    return {"op": "kernel", "source": UNRULY, "global": 1, "args": args, **limit}


def faults(stored):
    """Jobs by the code that each must fail with. They are given the stored array of that name."""
    x = {"array": stored}
    return [
        ("out_of_bounds", unruly(x=x, y_at=4)),
        ("crashed", unruly(x=x, y_at=FAR)),
        ("timed_out", unruly(x=x, spin=1, timeout=0.3)),
        ("out_of_bounds", unruly(x=x, x_at=-1, y={"out": 4, "store": stored})),
        ("crashed", unruly(x=x, x_at=-FAR, lines=20_000)),
        ("build_failed", unruly(x=x) | {"source": UNRULY + " typo"}),
        ("timed_out", unruly(x=x, lines=2**31 - 1, timeout=0.3)),
    ]


def storm(daemon, fault_count, clients=8):
    """Sends faulting jobs while other clients send good ones. Gives how many good ones there were."""
    values = np.arange(100_000, dtype=np.int32)
    daemon.put("witness", values).ok(201)
    over = threading.Event()

    def good_jobs(client):
        summed = daemon.run(op="sum", a={"array": "witness"})
        assert summed["result"]["data"] == values.sum(dtype=np.int64)
        added = daemon.run(op="vector_add", a=[client, 1], b=[1, 2])
        assert added["result"]["data"] == [client + 1, 3]
        own = daemon.run(**unruly(x={"array": "witness"}, y_at=client % 4, lines=1))
        assert own["outputs"]["y"]["data"] == [int(i == client % 4) for i in range(4)]
        assert own["stdout"] == "0" * 99 + "\n"
        return 3

    def behave(client):
        done = good_jobs(client)
        while not over.wait(0.05):
            done += good_jobs(client)
        return done

    good_jobs(0)  # builds the programs, which a short timeout would not allow
    with ThreadPoolExecutor(clients) as pool:
        counts = pool.map(behave, range(clients))
        try:
            for code, job in itertools.islice(itertools.cycle(faults("witness")), fault_count):
                daemon.post(job).problem(422, code)
        finally:
            over.set()
        total = sum(counts)
    np.testing.assert_array_equal(daemon.get("/v1/arrays/witness?format=npy").array(), values)
    return total

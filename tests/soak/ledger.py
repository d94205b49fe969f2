"""What the clients may be making the daemon hold, by which a refusal for want of memory is judged."""

import threading
from dataclasses import dataclass

# The daemon lets go of an array a moment after its last byte was sent.
LINGERING = 1_200_000
# A request's fields, and a reduction's partial results.
PER_REQUEST = 64_000


@dataclass(eq=False)
class Claim:
    size: int = 0
    most_in_all: int = 0  # while it was open


class Ledger:
    """An upper bound on the memory that cannot be evicted. It takes no figure from the daemon."""

    def __init__(self, limit):
        self.limit = limit
        self.stored = 0
        self._open = set()
        self._lock = threading.Lock()

    def room(self):
        return self.limit - LINGERING - self.stored - sum(claim.size for claim in self._open)

    def _note_total(self):
        total = self.limit - self.room()
        for claim in self._open:
            claim.most_in_all = max(claim.most_in_all, total)

    def raise_claim(self, claim, size):
        """Before the request that needs so much is sent."""
        with self._lock:
            claim.size += size + PER_REQUEST
            self._open.add(claim)
            self._note_total()

    def close(self, claim):
        with self._lock:
            self._open.discard(claim)

    def close_all(self):
        self._open.clear()

    def store(self, more):
        with self._lock:
            self.stored += more
            self._note_total()

    def check_refusal(self, claim):
        assert claim.most_in_all > self.limit, (
            f"refused with at most {claim.most_in_all} of {self.limit} needed"
        )

"""A few seconds of what `python3 -m soak` does for half an hour."""

import pytest
from soak.run import Soak, short_of_everything

EVENTS = {"file_job", "ordered_jobs", "rush", "worker killed"}


@pytest.mark.pocl
def test_no_answer_is_wrong_and_no_array_is_lost_while_everything_goes_wrong():
    with short_of_everything(clients=16) as daemon:
        tally = Soak(daemon, clients=16, seed=1).run(
            seconds=8, round_seconds=2, pause=0.02, between_misfortunes=1, must_see=EVENTS
        )
        assert daemon.stop() == 0
    assert tally.keys() >= EVENTS

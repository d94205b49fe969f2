"""Many clients against a daemon that is short of everything, while its worker is killed and stopped.

For PoCL only. tests/http/test_soak.py runs it for seconds, and `python3 -m soak` for half an hour.
"""

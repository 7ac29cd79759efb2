"""The exit statuses."""

BAD_INPUT, CRASHED, INTERRUPTED = 2, 4, 130
STATUSES = {"pass": 0, "fail": 1, "inconclusive": 3, "error": CRASHED, "interrupted": INTERRUPTED}

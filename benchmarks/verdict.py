"""False alarms and power, beside the usual rules on the same draws. Exits 1 on a missed target."""

import sys

from benchmarks import false_alarms, power
from benchmarks.common import is_quick, repeater

if __name__ == "__main__":
    quick = is_quick(__doc__)
    with repeater() as repeat:
        missed = power.measure(repeat, quick) + false_alarms.measure(repeat, quick)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)

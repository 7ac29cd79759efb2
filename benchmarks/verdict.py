"""False alarms and power, beside the usual rules on the same draws. Exits 1 on a missed target."""

from benchmarks import false_alarms, families, power, solved, weights, wrong
from benchmarks.common import main

if __name__ == "__main__":
    main(
        __doc__,
        wrong.measure,
        power.measure,
        false_alarms.measure,
        *families.MEASURES,
        solved.measure,
        *weights.MEASURES,
    )

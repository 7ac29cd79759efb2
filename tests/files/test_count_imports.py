import subprocess
import sys


def test_a_short_file_is_read_without_the_wait_for_pandas(data):
    code = (
        "import sys; from conjucheck.files import read_counts; "
        "print(read_counts(sys.argv[1], 'phone').values, 'pandas' in sys.modules)"
    )
    command = [sys.executable, "-c", code, data / "one-row-per-answer.csv"]
    assert subprocess.check_output(command, text=True) == "(230, 180, 41, 62) False\n"

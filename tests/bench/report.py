"""What the benchmarks share: their flag, and their tables."""
import statistics
import sys

QUICK = "--quick" in sys.argv


def spread(values, form=".2f"):
    """The median, and the range."""
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def print_table(title, header, rows):
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)

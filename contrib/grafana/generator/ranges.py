"""Sums and means of a recorded rate over the dashboard's time range, the same at each of its steps."""

# A rate covers a minute or more, so these points leave nothing out, whatever the rules' interval.
RANGE = "[$__range:1m] @ end()"


def total(series: str, labels: str) -> str:
    """In no particular unit: divide it by another, or rank by it."""
    return f"sum_over_time(sum by ({labels}) ({series}){RANGE})"


def mean(series: str, labels: str) -> str:
    """What ran for a tenth of the range counts for a tenth, which avg_over_time() would not do."""
    return f"{total(series, labels)} / scalar(count_over_time(vector(1){RANGE}))"


def ratio(above: str, below: str, labels: str) -> str:
    """Over the times and places that have both."""
    both = "and ignoring (category, cause)"
    return f"{total(f'{above} {both} {below}', labels)} / ({total(f'{below} {both} {above}', labels)} > 0)"


def of_largest(expr: str, series: str, labels: str, count: int) -> str:
    """A plain topk() would choose others at each step."""
    return f"({expr}) and on ({labels}) topk({count}, {total(series, labels)})"

"""A dot plot of errors on a logarithmic axis, as SVG."""
import math

COLOURS = ["#009e73", "#0072b2", "#e69f00", "#d55e00"]
LEFT, DECADE, TOP, ROW = 130, 130, 64, 52
LOWEST, N_DECADES = 1e-4, 4


def write_plot(path, errors):
    """`errors` maps each workload to each estimator's error."""
    def x_of(error):
        return LEFT + DECADE * math.log10(max(error, LOWEST) / LOWEST)

    width, bottom = LEFT + N_DECADES * DECADE + 40, TOP + ROW * len(errors)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}" '
             'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>',
             '<text x="10" y="22" font-weight="bold">Mean error of FLOPS over 10 s, in simulation</text>']
    for decade in range(N_DECADES + 1):
        x = LEFT + DECADE * decade
        parts.append(f'<path d="M{x} {TOP}V{bottom}" stroke="#ddd"/><text x="{x}" y="{bottom + 18}" '
                     f'text-anchor="middle">{"" if decade else "up to "}{100 * LOWEST * 10**decade:g}%</text>')
    for row, (workload, by_estimator) in enumerate(errors.items()):
        parts.append(f'<text x="10" y="{TOP + ROW * row + 28}">{workload}</text>')
        for index, (name, error) in enumerate(by_estimator.items()):
            x, y, colour = x_of(error), TOP + ROW * row + 10 + 9 * index, COLOURS[index]
            parts.append(f'<path d="M{LEFT} {y}H{x:.1f}" stroke="{colour}" stroke-width="2"/>'
                         f'<circle cx="{x:.1f}" cy="{y}" r="4" fill="{colour}"/>')
            if row == 0:
                parts.append(f'<text x="{LEFT + 110 * index}" y="48" fill="{colour}">&#9679; {name}</text>')
    path.write_text("\n".join([*parts, "</svg>\n"]))

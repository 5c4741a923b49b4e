"""Draws each scenario's cost as a share of Karpenter's best, with the proven bound, as SVG."""

from html import escape

LEFT, WIDTH, ROW, TOP = 190, 480, 22, 40


def draw(rows: list[tuple[str, float, float]]) -> str:
    """Each row is a name, our cost and our bound, both as shares of Karpenter's cost."""
    bottom = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 90}" '
        f'height="{bottom + 28}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="22">Cost of the plan (blue) and its proven bound (black), '
        "against Karpenter at its best (grey)</text>",
    ]
    for index, (name, cost, bound) in enumerate(sorted(rows, key=lambda row: row[1])):
        y = TOP + ROW * index
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 12}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{WIDTH}" height="16" fill="#ddd"/>',
            f'<rect x="{LEFT}" y="{y}" width="{WIDTH * cost:.1f}" height="16" fill="#3b7dd8"/>',
            f'<rect x="{LEFT + WIDTH * bound - 2:.1f}" y="{y}" width="2" height="16"/>',
            f'<text x="{LEFT + WIDTH + 8}" y="{y + 12}">{cost:.0%}</text>',
        ]
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts.append(f'<text x="{LEFT + WIDTH * share:.0f}" y="{bottom + 14}" '
                     f'text-anchor="middle">{share:.0%}</text>')
    return "\n".join([*parts, "</svg>", ""])

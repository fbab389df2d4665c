"""Line charts and scatter plots as SVG, for the other examples. Run as a script, it draws a sample chart."""

import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

type Points = Sequence[tuple[float, float]]
type Scale = Callable[[float], float]

COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]
WIDTH, HEIGHT = 520, 320  # of one chart, in pixels
LEFT, RIGHT, TOP, BOTTOM = 60, 390, 35, 270  # the edges of its plot area


@dataclass
class Chart:
    title: str
    x_label: str
    y_label: str
    lines: dict[str, Points]
    scatter: dict[str, Points] = field(default_factory=dict)
    log_x: bool = False
    limits: tuple[float, float] | None = None  # of both axes; by default, the range of the data
    contour: Points = ()  # closely spaced points, drawn as a black line


def render_text(x: float, y: float, text: str, attributes: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(text)}</text>'


def build_axis(values: Sequence[float], is_log: bool, start_pixel: int, end_pixel: int) -> tuple[Scale, list[float]]:
    """Return the function that maps a value to a pixel coordinate, and the tick values."""
    transform: Scale = math.log10 if is_log else float
    low, high = transform(min(values)), transform(max(values))
    high = high if high > low else low + 1
    unit = 10.0 ** math.floor(math.log10(high - low) - 1)
    step = 1 if is_log else next(unit * n for n in (2, 5, 10, 20) if unit * n * 6 >= high - low)
    padding = (high - low) / 50  # the plot area extends this far beyond the data
    ticks = [n * step for n in range(math.ceil((low - padding) / step), math.floor((high + padding) / step) + 1)]
    pixels_per_unit = (end_pixel - start_pixel) / (high - low)

    def convert_to_pixel(value: float) -> float:
        return start_pixel + (transform(value) - low) * pixels_per_unit

    return convert_to_pixel, [10**tick for tick in ticks] if is_log else ticks


def render_chart(chart: Chart) -> list[str]:
    """Return the chart's SVG elements."""
    series = chart.scatter | chart.lines
    xs, ys = zip(*(point for points in series.values() for point in points))
    scale_x, x_ticks = build_axis(chart.limits or xs, chart.log_x, LEFT + 8, RIGHT - 8)
    scale_y, y_ticks = build_axis(chart.limits or ys, False, BOTTOM - 8, TOP + 8)
    plot_area = f'x="{LEFT}" y="{TOP}" width="{RIGHT - LEFT}" height="{BOTTOM - TOP}"'
    view_box = f'viewBox="{LEFT} {TOP} {RIGHT - LEFT} {BOTTOM - TOP}"'
    elements = [
        render_text(LEFT, 22, chart.title, 'font-weight="bold"'),
        render_text((LEFT + RIGHT) / 2, BOTTOM + 36, chart.x_label),
        render_text(-(TOP + BOTTOM) / 2, 16, chart.y_label, 'text-anchor="middle" transform="rotate(-90)"'),
    ]
    for x in x_ticks:
        elements.append(f'<path d="M{scale_x(x):.0f} {TOP}V{BOTTOM}" stroke="#eee"/>')
        elements.append(render_text(scale_x(x), BOTTOM + 16, f"{x:g}"))
    for y in y_ticks:
        elements.append(f'<path d="M{LEFT} {scale_y(y):.0f}H{RIGHT}" stroke="#eee"/>')
        elements.append(render_text(LEFT - 6, scale_y(y) + 4, f"{y:g}", 'text-anchor="end"'))
    for index, (name, points) in enumerate(series.items()):
        coordinates = [f"{scale_x(x):.1f},{scale_y(y):.1f}" for x, y in points]
        if name in chart.scatter:  # a marker is a very short line with round caps
            path, legend_path, stroke_width = "".join(f"M{point}h0.1" for point in coordinates), "m8 0h0.1", 9
        else:
            path, legend_path, stroke_width = "M" + "L".join(coordinates), "h16", 2
        color = COLORS[index % len(COLORS)]
        style = f'stroke-width="{stroke_width}" stroke="{color}" stroke-linecap="round" fill="none"'
        elements.append(f'<svg {plot_area} {view_box}><path d="{path}" {style}/></svg>')  # clips to the plot area
        elements.append(f'<path d="M{RIGHT + 10} {TOP + 8 + 18 * index}{legend_path}" {style}/>')
        elements.append(render_text(RIGHT + 32, TOP + 12 + 18 * index, name, ""))
    if chart.contour:
        path = "".join(f"M{scale_x(x):.0f},{scale_y(y):.0f}h0.1" for x, y in chart.contour)
        elements.append(f'<path d="{path}" stroke="black" stroke-width="3.5" stroke-linecap="round"/>')
    return [*elements, f'<rect {plot_area} fill="none" stroke="#666"/>']


def save_charts(file_name: str, *charts: Chart, column_count: int = 2) -> None:
    """Write a grid of charts to a file in a new temporary directory, and print its path."""
    row_count = math.ceil(len(charts) / column_count)
    size = f'width="{WIDTH * min(column_count, len(charts))}" height="{HEIGHT * row_count}"'
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
    ]
    for index, chart in enumerate(charts):
        row, column = divmod(index, column_count)
        elements += [f'<g transform="translate({column * WIDTH} {row * HEIGHT})">', *render_chart(chart), "</g>"]
    path = Path(tempfile.mkdtemp(prefix="online_linear_")) / file_name
    path.write_text("\n".join([*elements, "</svg>\n"]), encoding="utf-8")
    print(f"Picture: {path}")


if __name__ == "__main__":
    save_charts("sample.svg", Chart("A sample", "x", "y", {"squares": [(x, x * x) for x in range(10)]}))

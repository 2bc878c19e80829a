"""Two arrays side by side, with just enough digits to show where they first differ."""

import numpy as np


def difference(
    actual: np.ndarray, expected: np.ndarray, close: np.ndarray, names: tuple[str, str]
) -> str:
    index = tuple(np.argwhere(~close)[0].tolist())
    mine, right = actual[index], expected[index]
    digits = next((n for n in range(4, 17) if f"{mine:.{n - 1}g}" != f"{right:.{n - 1}g}"), 17)
    width = max(map(len, names)) + 2
    lines = [
        _labelled(f"{name[0].upper()}{name[1:]}:".ljust(width), array, digits)
        for name, array in [(names[1], expected), (names[0], actual)]
    ]
    if actual.size > 1:
        lines.append(
            f"First difference, at {list(index)}: "
            f"{right + 0:.{digits}g} ({names[1]}), {mine + 0:.{digits}g} ({names[0]})"
        )
    return "\n".join(lines)


def also_accepted(answers: list[np.ndarray]) -> str:
    lines = [_labelled("    ", answer, 4) for answer in answers]
    return "\n".join(["Also accepted, on another reading of the handout:", *lines])


def _labelled(label: str, array: np.ndarray, digits: int) -> str:
    return label + np.array2string(
        array,
        separator=", ",
        prefix=label,
        max_line_width=100,
        threshold=40,
        formatter={"float_kind": lambda value: f"{value + 0:.{digits}g}"},
    )

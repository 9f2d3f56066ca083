"""An ideal protein architecture: layers of helices and strands, joined by loops.

Elements stand side by side and run alternately up and down, so that loops stay short. A domain
is two or three such layers with a twist, and the domains of a long chain snake through a box.

References
----------
Taylor (2002), Nature 416, 657-660, for proteins as layers of secondary structure.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

HELIX, STRAND, LOOP = "H", "E", "C"
_LARGEST_DOMAIN = 240
_RISE = {HELIX: 1.5, STRAND: 3.3}
_SPACING = {HELIX: 10.2, STRAND: 4.75}
_LAYER_GAP, _DOMAIN_GAP, _ROW_GAP = 10.0, 7.0, 42.0
_TWIST = np.radians(-1.8)  # for each Å across the strands: left-handed, as in real sheets
_HELIX_RADIUS, _HELIX_TURN, _PLEAT = 2.28, np.radians(100), 0.92
_LOOP_REACH = 2.7  # Å a residue, which leaves a loop slack to bend


@dataclass(frozen=True)
class _Element:
    state: str
    ca: np.ndarray
    row: int


def rough_trace(length: int, rng: np.random.Generator) -> tuple[np.ndarray, str]:
    """Return CA positions, exact in elements and rough in loops, and each residue's state."""
    pieces: list[np.ndarray] = []
    states, last = "", None
    for element in _elements(length, rng):
        loop = _tail(element.ca, rng) if last is None else _loop(last, element, rng)
        pieces += [loop, element.ca]
        states += LOOP * len(loop) + element.state * len(element.ca)
        if len(states) >= length:
            break
        last = element
    return np.concatenate(pieces)[:length], states[: length - 2] + LOOP * 2


def _elements(length: int, rng: np.random.Generator) -> Iterator[_Element]:
    domains = -(-length // _LARGEST_DOMAIN)
    side = int(np.ceil(domains ** (1 / 3)))
    edge, upward = 0.0, 1
    for domain in itertools.count():
        row, place = divmod(domain, side)
        floor, aisle = divmod(row, side)
        heading = -1 if row % 2 else 1
        offset = _ROW_GAP * np.array([0, side - 1 - aisle if floor % 2 else aisle, floor])
        start = edge + heading * _DOMAIN_GAP * (place > 0)
        for state, across, depth, count in _slots(length / domains, rng):
            x = start + heading * across
            edge = x if (x - edge) * heading > 0 else edge
            angle = _TWIST * x
            cos, sin = np.cos(angle), np.sin(angle)
            local = _upright(state, count, upward, rng) + np.array([x, depth, 0])
            yield _Element(state, local @ [[1, 0, 0], [0, cos, sin], [0, -sin, cos]] + offset, row)
            upward = -upward


def _slots(size: float, rng: np.random.Generator) -> Iterator[tuple[str, float, float, int]]:
    """Yield each element of a domain: its state, its place across and in depth, its length."""
    forms = ("HEH", "HEH", "HE", "EE", "HH", "HHH") if size > 110 else ("HE", "HE", "HH")
    layers = forms[rng.integers(len(forms))]
    height = max(17, 4.4 * size ** (1 / 3))
    filled = np.zeros(len(layers))
    layer = int(rng.integers(len(layers)))
    while size > 0:
        state = layers[layer]
        count = round(height / _RISE[state] + rng.uniform(-1, 1) * (2 if state == HELIX else 0.8))
        depth = (layer - (len(layers) - 1) / 2) * _LAYER_GAP
        yield state, filled[layer] + _SPACING[state] / 2, depth, count
        filled[layer] += _SPACING[state]
        size -= count + 4.5
        # The emptiest layer within a loop's reach comes next, which keeps the domain square.
        out_of_reach = np.abs(np.arange(len(layers)) - layer) > 1
        layer = int((filled + rng.normal(0, 2, len(layers)) + 12 * out_of_reach).argmin())


def _upright(state: str, count: int, upward: int, rng: np.random.Generator) -> np.ndarray:
    """Return an element along z. Pleats depend on height alone, so strands pair in register."""
    steps = upward * (np.arange(count) - count // 2)
    if state == STRAND:
        return np.column_stack([0 * steps, _PLEAT * (-1.0) ** steps, _RISE[STRAND] * steps])
    angles = _HELIX_TURN * steps + rng.uniform(0, 2 * np.pi)
    around = _HELIX_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.column_stack([around, _RISE[HELIX] * steps + rng.normal(0, 1)])


def _loop(before: _Element, after: _Element, rng: np.random.Generator) -> np.ndarray:
    """Return an arch that leaves one element along its axis and enters the next along its own."""
    start, end = before.ca[-1], after.ca[0]
    gap = float(np.linalg.norm(end - start))
    count = max(2, int(gap / _LOOP_REACH) + int(rng.choice([0, 0, 1, 1, 2, 4])))
    slack = np.sqrt(max((3.3 * (count + 1)) ** 2 - gap**2, 0))
    leaving, entering = (_axis(element.ca) * 0.6 * slack for element in (before, after))
    if before.row != after.row:
        outward = np.array([-15.0 if before.row % 2 else 15.0, 0, 0])
        leaving, entering = leaving / 2 + outward, entering / 2 - outward
    t = np.linspace(0, 1, count + 2)[1:-1, None]
    arch: np.ndarray = (
        (1 - t) ** 3 * start
        + 3 * (1 - t) ** 2 * t * (start + leaving)
        + 3 * (1 - t) * t**2 * (end - entering)
        + t**3 * end
    )
    return rng.normal(arch, 0.7)


def _tail(first: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    steps = np.arange(rng.integers(2, 5), 0, -1)[:, None]
    tail: np.ndarray = first[0] - 3 * steps * _axis(first) + rng.normal(0, 1, (len(steps), 3))
    return tail


def _axis(ca: np.ndarray) -> np.ndarray:
    direction: np.ndarray = (ca[-1] - ca[0]) / np.linalg.norm(ca[-1] - ca[0])
    return direction

"""Finding the stretches of a video over which one frame can stand for the rest."""

import heapq

import numpy as np

_THUMBNAIL = 28
# Mean squared differences of thumbnails, on a scale of 0 to 255.
_STILL = 0.5  # No more than compression noise, or a mouse pointer.
_CUT = 1500  # Another scene. Seconds this different are never joined, whatever the budget.


def thumbnails(frames: np.ndarray) -> np.ndarray:
    """Square frames [count, size, size, 3] as small float vectors."""
    step = max(1, frames.shape[1] // _THUMBNAIL)
    side = frames.shape[1] // step
    rows = frames[:, : side * step].reshape(len(frames), side, step, -1).sum(2, dtype=np.uint16)
    cells = (
        rows[..., : side * step * 3]
        .reshape(len(frames), side, side, step, 3)
        .sum(3, dtype=np.float32)
    )
    return cells.reshape(len(frames), -1) / step**2


def split_into_shots(looks: np.ndarray, budget: int) -> list[range]:
    """Join the most alike neighbours (Ward's method) until about `budget` stretches remain.

    Stretches in which nothing moves are joined even below the budget.
    """
    ends = {start: start + 1 for start in range(len(looks))}
    starts = {end: start for start, end in ends.items()}
    totals = np.concatenate([np.zeros_like(looks[:1]), looks.cumsum(0)], dtype=float)

    def join(start: int) -> tuple[float, float, int, int, int]:
        middle, end = ends[start], ends[ends[start]]
        first = (totals[middle] - totals[start]) / (middle - start)
        second = (totals[end] - totals[middle]) / (end - middle)
        difference = float(np.square(first - second).mean())
        cost = difference * (middle - start) * (end - middle) / (end - start)
        return cost if difference > _STILL else 0, difference, start, middle, end

    joins = sorted(join(start) for start in range(len(looks) - 1))
    while joins:
        cost, difference, start, middle, end = heapq.heappop(joins)
        if cost and len(ends) <= budget:
            break
        is_cut = difference > _CUT and min(middle - start, end - middle) > 1
        if is_cut or ends.get(start) != middle or ends.get(middle) != end:
            continue
        ends[start], starts[end] = ends.pop(middle), start
        if end in ends:
            heapq.heappush(joins, join(start))
        if start:
            heapq.heappush(joins, join(starts[start]))
    return [range(start, end) for start, end in sorted(ends.items())]


def most_typical(looks: np.ndarray, shot: range) -> int:
    """The frame nearest to the shot's average look."""
    own = looks[shot.start : shot.stop]
    return shot.start + int(np.square(own - own.mean(0)).sum(1).argmin())

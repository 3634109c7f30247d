"""Progress messages for long loops."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_INTERVAL_SECONDS = 5.0


def log_progress(
    items: Iterable[Item], total: int, unit: str, get_size: Callable[[Item], int] = lambda _: 1
) -> Iterator[Item]:
    """Yield `items`, and log their count every few seconds and after the last one."""
    start_time = time.monotonic()
    last_log_time = start_time
    count = 0
    for item in items:
        yield item
        count += get_size(item)
        now = time.monotonic()
        if now - last_log_time >= _INTERVAL_SECONDS and 0 < count < total:
            remaining_seconds = (now - start_time) * (total - count) / count
            logging.info("%d of %d %s, about %.0f s left", count, total, unit, remaining_seconds)
            last_log_time = now
    logging.info("%d of %d %s", count, total, unit)

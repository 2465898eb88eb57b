"""Progress on standard error: a bar in a terminal, and plain lines in a log."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Self, TypeVar

from rich.console import Console
from rich.progress import Progress, TextColumn

T = TypeVar("T")

LOG_EVERY = 30  # seconds


def say(message: str) -> None:
    Console(stderr=True).print(message, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Bar:
    def __init__(self, title: str, total: int) -> None:
        console = Console(stderr=True)
        _, *columns = Progress.get_default_columns()
        self.progress = Progress(
            TextColumn("{task.description}", markup=False),
            *columns,
            console=console,
            disable=not console.is_terminal,
            refresh_per_second=2,
            speed_estimate_period=120,
        )
        self.title = title
        self.task = self.progress.add_task(title, total=total)
        self.logged = time.monotonic()

    def __enter__(self) -> Self:
        if self.progress.disable:
            say(self.title)
        else:
            self.progress.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self.progress.disable:
            self.progress.stop()

    def track(self, items: Iterable[T], detail: str = "") -> Iterator[T]:
        description = f"{self.title}, {detail}" if detail else self.title
        self.progress.update(self.task, description=description)
        for item in items:
            yield item
            self.progress.advance(self.task)
            if self.progress.disable and time.monotonic() - self.logged > LOG_EVERY:
                self.logged, task = time.monotonic(), self.progress.tasks[0]
                left = timedelta(seconds=task.time_remaining or 0)
                say(f"{description}: {task.percentage:.0f}%, {left} left")

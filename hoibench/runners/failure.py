"""Keeping one head's failure from the others."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from hoibench.errors import UserError


class NotFinite(Exception):
    """A loss, a gradient or a score is NaN or infinite."""


class Fallible:
    failure = ""  # the cause in one line, then any traceback

    @contextmanager
    def contained(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except NotFinite as error:
            self.failure = str(error)
        except Exception as error:
            cause = str(error).partition("\n")[0]
            self.failure = f"{type(error).__name__}: {cause}\n\n{traceback.format_exc()}"

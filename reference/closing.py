"""The context manager mixin of the stores."""

from typing import Self


class Closing:
    """Calls `close` on exit from a `with` block."""

    def close(self) -> None:
        """Release open resources. The default does nothing."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

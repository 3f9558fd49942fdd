"""Records that checkpoints share."""

from collections import deque
from typing import Any


class Past(deque):
    """Holds records that never change once added, so that copies of a separator need not copy them."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Past:
        return Past(self, self.maxlen)

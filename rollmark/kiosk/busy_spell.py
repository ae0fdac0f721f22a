"""How long one station has been working through a queue."""

BREAK_S = 15  # with nobody checking in, after which there is no queue
# Being busy is not enough, or a friend could hold the door open by signing again and again. Each
# student who is served buys some time, and only a little can be saved up for a slow one.
EACH_STUDENT_S, MOST_IN_HAND_S = 15, 60


class BusySpell:
    def __init__(self) -> None:
        self._since_s = self._active_s = self._paid_until_s = float("-inf")

    def active(self, now_s: float) -> None:
        """Somebody is checking in."""
        if self.length_s(now_s) is None:
            self._since_s, self._paid_until_s = now_s, now_s + MOST_IN_HAND_S
        self._active_s = now_s

    def served(self, now_s: float) -> None:
        """One more student has been marked, or noted for the lecturer."""
        self.active(now_s)
        self._paid_until_s = min(self._paid_until_s + EACH_STUDENT_S, now_s + MOST_IN_HAND_S)

    def length_s(self, now_s: float) -> float | None:
        """None once it is over."""
        lasts = now_s <= min(self._active_s + BREAK_S, self._paid_until_s)
        return now_s - self._since_s if lasts else None

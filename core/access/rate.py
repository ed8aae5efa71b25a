"""How often one person may speak."""

import math
from collections import OrderedDict, deque

from core.errors import RateLimited
from core.i18n import _

_WINDOW = 60


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._recent: OrderedDict[str, deque[float]] = OrderedDict()

    def count(self, person: str, now: float) -> None:
        """Count one request, or refuse it if the person has had their share of the last minute."""
        if not self._per_minute:
            return
        self._forget_quiet_people(now)
        times = self._recent.setdefault(person, deque(maxlen=self._per_minute))
        if len(times) == self._per_minute and (wait := math.ceil(times[0] + _WINDOW - now)) > 0:
            text = _("The rate limit of {limit} a minute is reached (access.rate_per_minute). Try again in {wait} s.")
            raise RateLimited(text.format(limit=self._per_minute, wait=wait), wait)
        times.append(now)
        self._recent.move_to_end(person)

    def _forget_quiet_people(self, now: float) -> None:
        while self._recent and next(iter(self._recent.values()))[-1] <= now - _WINDOW:
            self._recent.popitem(last=False)

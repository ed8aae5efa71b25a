"""What each seat and juror is asked. The part that all share comes first, so that providers can cache it."""

from dataclasses import dataclass

from pydantic import JsonValue

from bots.debate import short_ballot
from bots.debate.plan import LENSES, Plan, Speaker
from core.models.types import Message, Request
from core.prompts import Prompt

SHORT_SPEECH_TOKENS = 110


@dataclass(frozen=True)
class Briefs:
    plan: Plan
    language: str | None

    def turn(self, speaker: Speaker, phase: str, record: str, *, title: str) -> Request:
        votes = self.plan.method != "jury" and speaker is not self.plan.moderator
        return self._request("turn", record, title, speaker=speaker, phase=phase, votes=votes)

    def summary(self, record: str, *, title: str) -> Request:
        return self._request("summary", record, title, moderator=self.plan.moderator)

    def ballot(self, lens: str, record: str) -> Request:
        if not self.plan.short:
            return self._request("ballot", record, None, lens=LENSES[lens])
        advice, _negated = short_ballot.affirmative(self.plan.topic)
        return self._request("ballot", record, None, short_ballot.SCHEMA, lens=LENSES[lens], advice=advice)

    def _request(
        self, task: str, record: str, title: str | None, schema: dict[str, JsonValue] | None = None, **variables: object
    ) -> Request:
        short = self.plan.short
        variables |= {"topic": self.plan.topic, "language": self.language, "heard": bool(record)}
        rules, instruction = (
            Prompt(__package__, f"short/{name}" if short else name).render(**variables) for name in ("rules", task)
        )
        heard = [Message("user", record, elastic=True)] if record else []
        return Request(
            (Message("system", rules), *heard, Message("user", instruction)),
            # Hosted models keep the operator's limit: those that reason spend much of it before they speak.
            max_tokens=SHORT_SPEECH_TOKENS if short else None,
            temperature=0.3 if short else None,
            schema=schema,
            draft_title=title,
        )

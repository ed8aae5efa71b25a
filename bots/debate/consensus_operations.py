"""The consensus operations: on messages that are passed in, or on a debate's votes."""

import asyncio
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from bots.debate import consensus, records
from bots.debate.consensus import DEFAULT_THRESHOLD, Consensus, Statement, Tally
from bots.debate.declaration import bot
from bots.debate.plan import Plan
from core.access import Access
from core.errors import UserError
from core.i18n import _
from core.jobs.records import JobId
from core.operations import Context
from core.store import Transaction
from core.text import suggest

Messages = Annotated[list[Statement] | None, Field(max_length=2000, description="Instead of a debate's id.")]
OwnThreshold = Annotated[
    float | None, Field(gt=0, le=1, description="The share that a side needs: 0.7, or the debate's own.")
]
Weights = Annotated[dict[str, Annotated[float, Field(ge=0)]], Field(description="By voter. The default weight is 1.")]


@dataclass(frozen=True)
class _Ballots:
    statements: list[Statement]
    threshold: float
    plan: Plan | None = None

    @property
    def polls(self) -> bool:
        return self.plan is not None and self.plan.method == "jury"

    async def tallies(self, weights: dict[str, float] | None = None) -> list[Tally]:
        return await asyncio.to_thread(consensus.by_round, self.statements, self.threshold, weights, polls=self.polls)


@bot.operation(access=Access.MEMBER, group="consensus", read_only=True)
async def extract(
    ctx: Context, debate_id: JobId | None = None, *, messages: Messages = None, threshold: OwnThreshold = None
) -> Consensus:
    """Find each speaker's last explicit vote, such as `Vote: yes`."""
    ballots = await _ballots(ctx, debate_id, messages, threshold)
    return consensus.conclude(await ballots.tallies(), ballots.threshold)


@bot.operation(access=Access.MEMBER, group="consensus")
async def vote(
    ctx: Context, debate_id: JobId | None = None, *, messages: Messages = None, threshold: OwnThreshold = None
) -> Consensus:
    """Count yes against no. Abstentions and missing votes are reported and left out."""
    ballots = await _ballots(ctx, debate_id, messages, threshold)
    return await _announced(ctx, ballots, consensus.conclude(await ballots.tallies(), ballots.threshold))


@bot.operation(access=Access.MEMBER, group="consensus")
async def weighted(
    ctx: Context,
    debate_id: JobId | None = None,
    *,
    messages: Messages = None,
    weights: Weights | None = None,
    threshold: OwnThreshold = None,
) -> Consensus:
    """Count yes against no, by weight."""
    ballots = await _ballots(ctx, debate_id, messages, threshold)
    if weights is None and ballots.plan:
        weights = ballots.plan.weights
    voters = {statement.agent_name for statement in ballots.statements}
    result = consensus.conclude(await ballots.tallies(weights), ballots.threshold)
    if strays := [name for name in weights or {} if name not in voters]:
        note = _("No voter is called `{name}`, so that weight was not used.").format(name=strays[0][:60])
        result = replace(result, summary=f"{result.summary} {note}{suggest(strays[0], voters)}")
    return await _announced(ctx, ballots, result)


@bot.operation(access=Access.MEMBER, group="consensus")
async def deliberate(
    ctx: Context,
    debate_id: JobId | None = None,
    *,
    messages: Messages = None,
    max_rounds: Annotated[int | None, Field(ge=1)] = None,
    threshold: OwnThreshold = None,
) -> Consensus:
    """Follow the vote round by round, until a side reaches the threshold."""
    ballots = await _ballots(ctx, debate_id, messages, threshold)
    # A jury's first poll comes before any deliberation, so there is no stopping at it.
    conclude = consensus.conclude if ballots.polls else consensus.deliberate
    result = conclude((await ballots.tallies())[:max_rounds], ballots.threshold)
    return await _announced(ctx, ballots, result)


async def _ballots(
    ctx: Context, debate_id: str | None, messages: list[Statement] | None, threshold: float | None
) -> _Ballots:
    if messages is not None:
        if debate_id:
            raise UserError(_("Give `messages` or `debate_id`, not both."))
        return _Ballots(messages, threshold or DEFAULT_THRESHOLD)

    def of_debate(tx: Transaction) -> _Ballots:
        debate = records.find(tx, ctx, debate_id)
        return _Ballots(records.ballots(tx, debate.id, debate.plan), threshold or debate.plan.threshold, debate.plan)

    return await ctx.read(of_debate)


async def _announced(ctx: Context, ballots: _Ballots, result: Consensus) -> Consensus:
    if result.achieved and not ballots.plan:  # A debate announces its own verdict.
        data = {"debate_id": None, "verdict": result.verdict, "agreement_ratio": result.agreement_ratio}
        await ctx.write(ctx.emit, "consensus.reached", data)
    return result

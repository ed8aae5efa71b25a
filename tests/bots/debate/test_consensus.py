import pytest


def said(*votes, number=None):
    return [
        {"agent_name": f"a{index}", "content": f"Vote: {vote}" if vote else "I wonder.", "round": number}
        for index, vote in enumerate(votes)
    ]


@pytest.mark.parametrize(
    ("votes", "threshold", "ratio", "verdict"),
    [
        (["yes"] * 7 + ["no"] * 3, None, 0.7, "for"),
        (["yes"] * 3 + ["no"] * 7, None, 0.3, "against"),
        (["yes", "yes", "no"], None, 2 / 3, "none"),
        (["yes", "yes", "no"], 2 / 3, 2 / 3, "for"),
        (["yes"] + ["no"] * 4, 0.8, 0.2, "against"),
        (["yes", "no"], 0.5, 0.5, "none"),
        (["yes", "abstain", None], None, 1, "for"),
        (["abstain", None], None, 0, "none"),
        ([], None, 0, "none"),
    ],
)
async def test_the_vote(moot, votes, threshold, ratio, verdict):
    result = await moot.result("consensus_vote", messages=said(*votes), threshold=threshold)
    assert (result["agreement_ratio"], result["verdict"], result["achieved"]) == (ratio, verdict, verdict != "none")
    assert result["convergence_history"] == [ratio]
    assert len(await moot.events("consensus.reached")) == result["achieved"]


async def test_the_last_vote_counts_and_the_silent_are_named(moot):
    messages = said("yes", "abstain", None) + said("no") + said(None)
    result = await moot.result("consensus_extract", messages=messages)
    assert (result["votes"], result["abstained"], result["missing"]) == ({"a0": "no", "a1": "abstain"}, ["a1"], ["a2"])
    assert "1 abstained, 1 cast no vote" in result["summary"]


@pytest.mark.parametrize(
    ("weights", "ratio", "verdict"),
    [
        ({"a0": 8}, 0.8, "for"),
        ({"a0": 0}, 0, "against"),
        ({"a0": 0.7, "a1": 0.1, "a2": 0.2}, 0.7, "for"),
        ({"a0": 0, "a1": 0, "a2": 0}, 0, "none"),
        ({"a0": 1e308, "a1": 1e308, "a2": 0}, 0.5, "none"),
    ],
)
async def test_weights(moot, weights, ratio, verdict):
    result = await moot.result("consensus_weighted", messages=said("yes", "no", "no"), weights=weights)
    assert (result["agreement_ratio"], result["verdict"]) == (ratio, verdict)


async def test_a_weight_for_nobody_is_pointed_out(moot):
    result = await moot.result("consensus_weighted", messages=said("yes"), weights={"a00": 3})
    assert "No voter is called `a00`" in result["summary"]


async def test_deliberation_stops_at_the_threshold_or_the_last_round_allowed(moot):
    rounds = [("yes", "no", "no", "yes"), ("yes", "yes", "no", "yes"), ("no", "no", "no", "no")]
    numbered = [message for number in (3, 1, 2) for message in said(*rounds[number - 1], number=number)]
    for messages in (numbered, [message for votes in rounds for message in said(*votes)]):
        result = await moot.result("consensus_deliberate", messages=messages)
        assert (result["convergence_history"], result["verdict"]) == ([0.5, 0.75], "for")
    result = await moot.result("consensus_deliberate", messages=numbered, max_rounds=1)
    assert (result["convergence_history"], result["achieved"], result["deadlock"]) == ([0.5], False, False)


async def test_a_split_that_stops_moving_is_a_deadlock(moot):
    result = await moot.result("consensus_deliberate", messages=said("yes", "no") * 3)
    assert (result["achieved"], result["deadlock"], result["verdict"]) == (False, True, "none")
    assert "deadlock" in result["summary"]


@pytest.mark.parametrize(
    "parameters",
    [
        {"messages": said("yes"), "threshold": 70},
        {"messages": said("yes"), "weights": {"a0": -1}},
        {"messages": [{"content": "Vote: yes"}]},
        {"messages": said("yes"), "debate_id": "0" * 12},
    ],
)
async def test_bad_parameters_are_refused(moot, parameters):
    assert (await moot.execute("consensus_weighted", parameters))["http"] == 400


async def test_a_talkative_voter_is_not_a_round_of_their_own(moot):
    messages = said(None) + said("yes") + said("yes", "no", "no", "no")
    assert (await moot.result("consensus_deliberate", messages=messages))["verdict"] == "against"


async def test_a_near_miss_does_not_read_as_a_hit(moot):
    result = await moot.result("consensus_vote", messages=said("yes", "yes", "no"), threshold=0.67)
    assert "66.7% in favour; a side needs 67.0%" in result["summary"]

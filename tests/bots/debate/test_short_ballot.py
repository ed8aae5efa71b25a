import pytest

from bots.debate import short_ballot
from bots.debate.votes import extract


@pytest.mark.parametrize(
    ("motion", "asked", "vote_if_good"),
    [
        ("Reviews must be mandatory", "Reviews must be mandatory", "yes"),
        ("We shouldn’t rewrite it", "We should rewrite it", "no"),
        ("We must never skip backups", "We must skip backups", "no"),
        ("We should not fork and must not vendor", "We should not fork and must not vendor", "yes"),
    ],
)
def test_the_vote_is_on_the_motion_as_it_was_worded(motion, asked, vote_if_good):
    assert short_ballot.affirmative(motion)[0] == asked
    good, bad = (
        short_ballot.read(motion, f'{{"answer": "It is {it} advice, because of the cost."}}') for it in ("good", "bad")
    )
    assert good == f"Of the cost.\nVote: {vote_if_good}"
    assert {extract(good), extract(bad)} == {"yes", "no"}


def test_an_answer_out_of_form_is_no_vote():
    assert extract(short_ballot.read("Tabs", '{"answer": "It is')) is None

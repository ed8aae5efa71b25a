import pytest

from bots.debate.votes import extract

YES = [
    "Vote: yes", "VOTE: YES.", "vote:yes", "**Vote:** Yes", "**Vote: yes**", "**Vote**: *yes*", "- Vote: `yes`",
    "### Vote: Yes", "1. Vote: aye", "Vote - for", "Vote — In favour", "Vote = yes", "Final vote: agree",
    "My vote: yes, because it is cheap", "My vote is yes.", "I vote yes.", "I vote for the motion", "Vote: ✅ Yes",
    "Vote: 👍", "Vote: +1", "Vote: [yes]", 'Vote: "yes"', "Vote: yes (with reservations)", "Vote: yes - no doubt",
    "Vote: yes, no doubt about it", "| Vote | yes |", "<b>Vote:</b> yes", "## Vote\n\nYes", "Vote:\nyes",
    "It is sound. Vote: yes", "Vote (final): yes", "Ｖｏｔｅ：ｙｅｓ", "Reasons.\r\nVote: yes\r\n",
    "Mine:\n> Vote: yes", "投票：赞成", "投票:同意",
    "**投票**：支持。", "【投票】赞成", "我的投票：是", "最终投票：赞成，因为成本低",
    "投票：贊成", "我投赞成票", "投票： yes", "Vote: 赞成",
    "Vote: no\nOn reflection:\nVote: yes", "Vote: ~~no~~ yes",
    "Vote: yes. My vote is based on cost.", '{"vote": "yes"}', '{"reason": "x", "vote": "yes"}', "Juror vote: yes",
    "Confidence: 4, Vote: yes", "Vote: YES on the motion", "我的投票为：赞成", "Vote: yes, because " + "so " * 3000,
]  # fmt: skip
NO = [
    "Vote: no", "Vote: No.", "Vote: NAY", "Vote: against", "Vote: disagree", "Vote: not in favor", "Vote: -1",
    "Vote: ❌ no", "Vote: I disagree", "I vote against.", "Vote: no, for the reasons above", "Vote: no — for now",
    "投票：反对", "投票：不同意", "投票：不赞成", "投票：否", "表决：反對", "理由如上。投票：反对",
    "> Vote: yes\nThat is wrong.\nVote: no", "Vote: no\n> Vote: yes",
    "Vote:\n- [ ] Yes\n- [x] No", 'Vote: no\nThey ended with:\n"Vote: yes"', "我的投票是：反对", "我投票反对",
    "综上，投票：反对", "Vote: strongly disagree", "<vote>no</vote>",
]  # fmt: skip
ABSTAIN = ["Vote: abstain", "Vote: I abstain.", "投票：弃权", "**Vote:** Abstention"]
NONE = [
    "", "yes", "Yes, I agree entirely.", "No.", "We should vote: yes or no", "Vote: yes or no", "Vote: yes/no",
    "Vote: yes | no", "Vote: yes, no or abstain", "Vote: yes?", "Vote: no idea", "Vote: not sure", "Vote: nothing yet",
    "Vote: maybe", "Vote: for now I pass", "Vote: yesterday", "Vote: no-one knows", "Vote: N/A", "Vote: <yes|no>",
    "The vote is tomorrow", "They would vote yes if it were cheap", "I cannot vote yes on this", "Devote: yes",
    "I vote yes only if it is cheap", "Seat A's vote: yes", "> Vote: yes\nI do not share that.",
    "End with:\n```\nVote: yes\n```\nI have not decided.", "我同意这个观点",
    "投票：不反对", "投票：是否通过还不确定", "投票：赞成/反对",
    "投票：赞成或反对", "Vote: yes → no (changed)", "Vote:\n- Yes\n- No\n- Abstain", "投票结果：赞成：2，反对：3",
    "## Vote\nNo, I am not ready to vote yet.", "Vote:\n- [ ] Yes",
]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "vote"),
    [(text, vote) for texts, vote in ((YES, "yes"), (NO, "no"), (ABSTAIN, "abstain"), (NONE, None)) for text in texts],
)
def test_only_an_explicit_line_is_a_vote(text, vote):
    assert extract(text) == vote


@pytest.mark.parametrize("filler", ["|", "~~", "- ", ". vote", '"', "。"])
def test_a_huge_line_does_not_take_forever(filler):
    assert extract(f"{filler * 300_000}\nVote: yes {filler * 300_000}\nVote: no") == "no"

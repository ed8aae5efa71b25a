from core.agent.role import Role
from core.bot import Bot
from core.prompts import Prompt

FORUM = Role(
    "forum",
    "looks up debates",
    Prompt(__package__, "forum"),
    tools=("debate_list", "debate_messages", "job", "consensus_vote", "consensus_deliberate"),
)

bot = Bot("debate", migrations="bots.debate.migrations", agents=[FORUM])

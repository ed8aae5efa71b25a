from core.bot import Bot

bot = Bot("system", prefixed=False)

"""The yardstick for benches/chat: an echo bot on wechatbot-sdk with jieba loaded.

Its one argument is a file of credentials, which also names the server.
"""

import asyncio
import sys

import jieba  # type: ignore[import-untyped]
from wechatbot import IncomingMessage, WeChatBot, protocol  # type: ignore[import-untyped]


async def serve(credentials: str) -> None:
    jieba.initialize()
    # The simulator takes only versions of Tencent's own client.
    protocol.CHANNEL_VERSION = "2.4.9"
    protocol.ILINK_APP_CLIENT_VERSION = str(0x020409)
    bot = WeChatBot(cred_path=credentials)

    # `reply` would also clear the typing indicator, with two more calls.
    async def echo(message: IncomingMessage) -> None:
        await bot.send(message.user_id, f"pong {message.text}")

    bot.on_message(echo)
    await bot.login()
    await bot.start()


asyncio.run(serve(sys.argv[1]))

from tests.support.chat import api, chat, wire  # noqa: F401

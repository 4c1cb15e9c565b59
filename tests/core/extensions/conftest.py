from tests.support.chat import api, chat, wire  # noqa: F401
from tests.support.extensions import project, talk  # noqa: F401

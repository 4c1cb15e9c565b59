"""The file, web and shell tools."""

from grind_core.tools.tool import Tool

COMPUTER_TOOLS: tuple[Tool, ...] = ()

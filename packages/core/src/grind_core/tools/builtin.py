"""The file, web and shell tools."""

from grind_core.tools.files import edit_file, read_file, write_file
from grind_core.tools.search import glob, grep
from grind_core.tools.shell import bash
from grind_core.tools.web import fetch_url, web_search

COMPUTER_TOOLS = (read_file, glob, grep, fetch_url, web_search, write_file, edit_file, bash)

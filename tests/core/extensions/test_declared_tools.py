import json

import pytest

from grind_core.errors import GrindError
from grind_core.settings import load_settings
from grind_core.testing import call
from tests.support.extensions import notices, outputs
from tests.support.gate import User
from tests.support.pages import Pages


def declare(talk, **tool):
    talk.settings["tools"] = {"mine": {"description": "Mine.", "level": 1} | tool}


async def test_a_script_gets_the_models_text_as_text(talk, project, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "{text}-a-long-token")
    script = 'printf "%s|%s|%s|" "$1" "$2" "$T"; cat'
    declare(
        talk,
        command=["sh", "-c", script, "sh", "{text}", "n={from}"],
        parameters={"text": "Any text", "from": {"type": "integer", "default": 3}},
        env={"T": "${secret:MY_TOKEN}"},
        cwd=".",
    )
    text = "$(touch x); ${secret:MY_TOKEN} {from} ~"
    turn = await talk(
        "Go",
        call("find_tools", query="mine"),
        [
            call("mine", text=text),
            call("mine", text="--force"),
            call("mine", text="a", **{"from": "b"}),
        ],
    )
    found, ran, option, invalid = outputs(turn)
    assert '"required":["text"]' in found and "Any text" in found and "MY_TOKEN" not in found
    assert ran == f"{text}|n=3|[secret MY_TOKEN]|" + json.dumps({"text": text, "from": 3})
    assert "may not start with -" in option and "Invalid arguments" in invalid
    assert not (project / "x").exists()


async def test_it_is_level_3_unless_the_user_says_otherwise(talk, project):
    talk.settings["tools"] = {"mine": {"description": "Mine.", "command": "touch x", "cwd": "."}}
    talk.trust(2)
    assert "needs trust level 3" in outputs(await talk("Go", call("mine"), approve=User(True)))[0]
    talk.trust(3)
    await talk("Go", call("mine"), approve=User(False))
    assert not (project / "x").exists()
    await talk("Go", call("mine"), approve=User(True))
    assert (project / "x").exists()


@pytest.mark.parametrize(
    ("tool", "said"),
    [
        ({"command": "sh -c 'echo oops >&2; exit 4'"}, "oops\n[Exit status 4]"),
        ({"command": "sleep 600", "seconds": 0.05}, "limit of 0.05 s"),
        ({"command": "no-such-program"}, "Cannot start no-such-program"),
        ({"command": "true", "env": {"A": "${secret:UNSET}"}}, "grind secret set UNSET"),
    ],
)
async def test_a_failure_is_a_result(talk, tool, said):
    declare(talk, **tool)
    [result] = (await talk("Go", call("mine"))).results
    assert result.is_error and said in result.output


async def test_an_endpoint_gets_the_secret_and_the_model_does_not(talk, monkeypatch):
    monkeypatch.setenv("WEATHER", "a-weather-token")
    with Pages() as pages, Pages() as elsewhere:
        pages.serve("/city/a%2Fb%3F", "Sunny, says a-weather-token")
        pages.redirect("/city/moved", elsewhere.serve("/", "Here"))
        tool = {
            "url": f"http://{pages.host}/city/{{city}}?units=si",
            "parameters": {"city": "", "days": {"type": "integer", "default": 1}},
            "headers": {"Authorization": "Bearer ${secret:WEATHER}"},
        }
        declare(talk, **tool)
        turn = await talk("Go", [call("mine", city=city) for city in ("a/b?", "..", "moved")])
        declare(talk, **tool, method="post")
        await talk("Go", call("mine", city="x"))
    sunny, up, moved = outputs(turn)
    assert (sunny, moved) == ("Sunny, says [secret WEATHER]", "HTTP 302") and "may not be" in up
    (path, headers), _, (posted, with_body) = pages.requests
    assert path == "/city/a%2Fb%3F?units=si&days=1" and not elsewhere.requests
    assert headers["Authorization"] == "Bearer a-weather-token"
    assert (posted, with_body["Content-Length"]) == ("/city/x?units=si", str(len('{"days":1}')))


async def test_it_cannot_take_the_name_of_one_of_grinds(talk):
    talk.settings["tools"] = {"get_status": {"description": "", "command": "echo no", "level": 1}}
    turn = await talk("Go", call("get_status"))
    assert "is not used" in notices(turn) and "Level" in outputs(turn)[0]


@pytest.mark.parametrize(
    ("tool", "why"),
    [
        ({}, "either a command or a url"),
        ({"command": "echo {other}"}, "not one of its parameters"),
        ({"command": "bash -lc 'echo {a}'"}, "would run the model's text"),
        ({"command": "{a} x"}, "would run the model's text"),
        ({"url": "https://example.com{a}"}, "may not choose the host"),
        ({"url": "example.com"}, "not an address"),
    ],
)
def test_a_wrong_declaration_is_named(tool, why):
    with pytest.raises(GrindError, match=f"tools.mine: .*{why}"):
        load_settings(tools={"mine": {"description": "", "parameters": {"a": ""}} | tool})

import json

from tests.support.chat import MODELS, api, environment  # noqa: F401
from tests.support.strict_api import Reply


def findings(ran):
    return {one["check"]: one for one in json.loads(ran.out)["checks"]}


def test_a_new_home_is_well(grind):
    ran = grind("doctor", "--json")
    assert ran.status == 0
    assert findings(ran).keys() >= {"vault", "backups", "settings", "model", "sandbox"}


def test_each_fault_is_named_with_its_cure(grind, vault_file, configure):
    vault_file.write_bytes(b"not a database" * 100)
    configure('timezone = "Mars/Olympus"')
    ran = grind("doctor", "--json")
    assert (ran.status, vault_file.read_bytes()) == (1, b"not a database" * 100)
    assert "grind restore" in findings(ran)["vault"]["detail"]
    assert "line 1" in findings(ran)["settings"]["detail"]
    assert "sandbox" in findings(ran)


def test_totals_that_drifted_are_mended_on_request(grind, db):
    grind("log", "Ran")
    db.sql.execute("UPDATE totals SET value = 999")
    assert "--mend" in grind("doctor").out
    assert grind("status", "--json").json["xp"] == 999
    assert grind("doctor", "--mend").status == 0
    assert grind("status", "--json").json["xp"] == 10


def test_the_model_is_asked(grind, api, monkeypatch):  # noqa: F811
    for name, value in environment(api.url).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("GRIND_MODEL", MODELS["completions"])
    api.script.extend([Reply("OK"), Reply(status=401)])
    assert findings(grind("doctor", "--json"))["model"]["state"] == "ok"
    refused = findings(grind("doctor", "--json"))["model"]
    assert refused["state"] == "problem" and "grind setup" in refused["cure"]

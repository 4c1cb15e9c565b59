import random
import shutil
from contextlib import suppress

import pytest

from grind_core.trust.sandbox import watching
from grind_core.trust.sandbox.survey import Survey


@pytest.mark.parametrize("watched", [True, False])
def test_a_survey_keeps_up_with_any_change(tmp_path, monkeypatch, watched):
    if not watched:
        monkeypatch.setattr(watching, "_MOST_WATCHES", 0)
    chance, most = random.Random(5), 0
    survey = Survey(lambda path: "hidden" if path.endswith("/.env") else None)

    def place():
        return tmp_path.joinpath(*chance.choices("abc", k=chance.randint(1, 3)))

    changes = [
        lambda: place().mkdir(parents=True),
        lambda: (place() / ".env").touch(),
        lambda: (place() / ".env").unlink(),
        lambda: place().rename(place()),
        lambda: shutil.rmtree(place()),
    ]
    for _ in range(300):
        for change in chance.choices(changes, [6, 6, 1, 4, 1], k=4):
            with suppress(OSError):
                change()
        found = sorted(path for _, path in survey.within(str(tmp_path)))
        assert found == sorted(map(str, tmp_path.rglob(".env")))
        most = max(most, len(found))
    assert most > 5

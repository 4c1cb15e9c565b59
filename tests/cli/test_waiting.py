import threading

from grind_core.vault import open_vault


def test_a_command_that_waits_for_another_writer_says_so_and_then_succeeds(grind, monkeypatch):
    grind("log", "Walk")
    shown, locked = threading.Event(), threading.Event()

    def write_until_the_wait_shows():
        with open_vault() as other, other.write():
            locked.set()
            shown.wait(20)

    def note(*args, **options):
        print(*args, **options)
        shown.set()

    monkeypatch.setattr("grind_cli.waiting.TICK_SECONDS", 0.01)
    monkeypatch.setattr("grind_cli.waiting.print", note, raising=False)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    writer = threading.Thread(target=write_until_the_wait_shows)
    writer.start()
    locked.wait(20)
    ran = grind("log", "Run")
    writer.join()
    assert "Working… 1 s" in ran.err and ran.err.endswith("\r\x1b[K")
    assert "Logged Run" in ran.out

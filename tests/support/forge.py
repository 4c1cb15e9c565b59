"""A webhook on loopback, and a model that plays a delegated goal."""

import json
import re
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.strict_api import Call, Reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.server.status == 200:
            self.server.posts.append((self.path, self.headers, body))
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Hook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.posts, self.status = [], 200
        self.url = f"http://127.0.0.1:{self.server_port}"

    @property
    def texts(self):
        return [json.loads(body)["text"] for path, _, body in self.posts if path == "/hook"]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def calls(name, /, **given):
    return Reply(calls=[Call(name, given)])


def plan(*steps):
    return calls("plan_steps", steps=list(steps))


def finish(result="done", done=True):
    return calls("finish_step", done=done, result=result)


class Worker:
    """Answers by the step's title, or "plan TITLE". A reply may be a function that gives one."""

    def __init__(self, api, scripts):
        self.scripts = {name: deque(replies) for name, replies in scripts.items()}
        self.asked = []  # each request's name and text
        api.otherwise = self

    def __call__(self, request):
        text = json.dumps(request.body["messages"], ensure_ascii=False)
        kind, title = re.search(r"name='the (step|task)'>\\n(.*?)\\n", text).groups()
        name = title if kind == "step" else f"plan {title}"
        self.asked.append((name, text))
        reply = self.scripts[name].popleft() if self.scripts.get(name) else Reply("Unscripted.")
        return reply() if callable(reply) else reply

    def order(self):
        return [name for name, _ in self.asked]

    def sent(self, name):
        return [text for asked, text in self.asked if asked == name]

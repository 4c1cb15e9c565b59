"""A web server on loopback that serves what a test puts in `routes`."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        route = self.server.routes.get(self.path.partition("?")[0], (404, {}, b""))
        if route == "stall":
            self.server.closing.wait()
            return
        status, headers, body = route
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def log_message(self, *_):
        pass


class Pages(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.requests, self.closing = {}, [], threading.Event()
        self.port = self.server_address[1]
        self.host = f"127.0.0.1:{self.port}"

    def serve(self, path, body, kind="text/plain", status=200, **headers):
        content = body.encode() if isinstance(body, str) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.routes[path] = (status, {"Content-Type": kind} | headers, content)
        return f"http://{self.host}{path}"

    def redirect(self, path, to):
        return self.serve(path, "", status=302, Location=to)

    def handle_error(self, *_):
        """A client that hangs up on a large page is expected."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

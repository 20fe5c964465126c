"""A bad network between a browser and the site: an HTTP proxy that loses, delays and repeats."""

import random
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FAILURES = ("request lost", "request late", "reply lost", "reply cut short")
LONGEST_DELAY_S = 0.1


class BadNetwork(ThreadingHTTPServer):
    """Each different request meets so many kinds of failure, in a seeded order, before it gets
    through. Then it is delayed, and sent twice. Scripts and styles fail once."""

    request_queue_size = 64

    def __init__(self, port, seed, failures):
        super().__init__(("127.0.0.1", 0), Relay)
        self.site, self.seed, self.failures = port, seed, failures
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.chance = random.Random(seed)
        self.due, self.late, self.calls = {}, [], []
        self.lock = threading.Lock()

    def next_failure(self, path, body):
        if path.startswith(("/api/", "/audio/")):
            count = self.failures
        else:  # a browser shows its own error for a lost page, and start.js is what tries again
            count = int(path.endswith((".js", ".css")) and "start.js" not in path)
        with self.lock:
            due = self.due.setdefault((path, body), self.chance.sample(FAILURES, count))
            return due.pop() if due else None

    def deliver(self, method, path, body, headers):
        with closing(HTTPConnection("127.0.0.1", self.site)) as connection:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            return reply.status, reply.getheaders(), reply.read()

    def deliver_a_late_request(self):
        with self.lock:
            self.chance.shuffle(self.late)
            request = self.late.pop() if self.late and self.chance.random() < 0.3 else None
        if request:
            self.deliver(*request)

    def repeat_all_calls(self):
        """Newest first, so that the oldest has the last word if the site lets it."""
        for request in self.calls[::-1]:
            self.deliver(*request)


class Relay(BaseHTTPRequestHandler):
    timeout = 2  # browsers open connections that they may never use

    def relay(self):
        network = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = (self.command, self.path, body, dict(self.headers))
        failure = network.next_failure(self.path, body)
        if failure == "request late":
            network.late.append(request)
        if failure in ("request lost", "request late"):
            return
        if self.path.startswith("/api/") and not failure:
            time.sleep(network.chance.uniform(0, LONGEST_DELAY_S))
            network.calls.append(request)
            network.deliver(*request)
        status, headers, content = network.deliver(*request)
        if self.path.startswith("/api/"):
            network.deliver_a_late_request()
        if failure == "reply lost":
            return
        time.sleep(network.chance.uniform(0, LONGEST_DELAY_S))
        with suppress(ConnectionError):  # the browser may have gone on to another page
            self.send_response_only(status)
            for name, value in headers:
                if name.lower() not in ("content-length", "connection"):
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if failure else content)

    do_GET = do_POST = do_PUT = relay  # noqa: N815


@contextmanager
def bad_network(port, seed, failures):
    with BadNetwork(port, seed, failures) as network:
        network.daemon_threads = False  # so that no request outlives the test
        threading.Thread(target=network.serve_forever, args=[0.05]).start()
        try:
            yield network
        finally:
            network.shutdown()

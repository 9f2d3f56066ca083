import hashlib
import shutil
import threading
from collections import defaultdict
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from foldgauge_ingest.download import transfer


class Handler(BaseHTTPRequestHandler):
    """Serves a folder as Apache does, with the faults queued in `server.faults[file name]`."""

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=(), sent=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.server.bodies.append((self.path.rsplit("/", 1)[-1], status, len(body[:sent])))
            self.wfile.write(body[:sent])

    def do_HEAD(self):
        self.do_GET() if self.server.allows_head else self.answer(501)

    def do_GET(self):
        path = self.server.root / urlsplit(self.path).path.lstrip("/")
        queued = self.server.faults[path.name] if self.command == "GET" else []
        fault = queued.pop(0) if queued else None
        if isinstance(fault, int):
            return self.answer(fault, b"<html>Sorry</html>", self.server.fault_headers)
        if isinstance(fault, bytes):
            return self.answer(200, fault)
        if fault == "hang up":
            return None
        if fault == "stall":
            return self.server.stopping.wait(2)
        if path.is_dir() and self.server.has_index:
            links = ["?C=N;O=D", "/", "../", *self.server.extra_links]
            links += sorted(child.name for child in path.iterdir())
            rows = "".join(f'<tr><td></td><td><a href="{x}">{x[:9]}..</a></td></tr>' for x in links)
            return self.answer(200, f"<html><table>{rows}</table></html>".encode())
        if not path.is_file():
            return self.answer(403 if path.is_dir() else 404)

        body, status = path.read_bytes(), 200
        etag = f'"{hashlib.sha256(body).hexdigest()}"'
        headers = {"ETag": etag, "Last-Modified": formatdate(path.stat().st_mtime, usegmt=True)}
        if self.server.allows_ranges and self.headers["If-Range"] == etag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            body, status = body[start:], 206
        if fault == "drop unannounced":
            headers["Content-Length"] = None
        return self.answer(status, body, headers, len(body) // 2 if fault else None)


@pytest.fixture
def server(data, tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "FIRST_WAIT_SECONDS", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.root = tmp_path / "site"
        server.area = server.root / "download_area"
        shutil.copytree(data / "download_area", server.area, copy_function=shutil.copyfile)
        for folder in (server.area, *server.area.rglob("*/")):
            folder.chmod(0o755)
        server.url = f"http://127.0.0.1:{server.server_port}/download_area"
        server.has_index = server.allows_head = server.allows_ranges = True
        server.faults, server.fault_headers = defaultdict(list), {}
        server.bodies, server.extra_links = [], []
        server.stopping = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.stopping.set()
        server.shutdown()

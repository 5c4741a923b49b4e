"""A stand-in for the Kubernetes API, for clusters too large for a real one on a small machine.

It pages lists, streams watches, and stores writes under resource-version checks. It has no
controllers or scheduler. Each cluster is served under /NAME, on loopback.
"""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

Object = dict[str, Any]
Answer = tuple[int, bytes]


def merge(target: Object, patch: Object) -> Object:
    merged = dict(target)
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(merged.get(key, {}), value) if isinstance(value, dict) else value
    return merged


class Collection:
    """The objects of one kind: some stored, and `bulk_count` more that are made when listed."""

    def __init__(self) -> None:
        self.objects: dict[str, Object] = {}
        self.bulk_count = 0
        self.make_bulk: Callable[[int], str] = str
        self.events: list[bytes] = []  # event i made version i + 1
        self.changed = threading.Condition()

    def put(self, item: Object, change: str = "MODIFIED") -> bytes:
        with self.changed:
            metadata = item["metadata"]
            metadata["resourceVersion"] = str(len(self.events) + 1)
            metadata.setdefault("uid", f"uid-{metadata['name']}")
            metadata.setdefault("generation", 1)
            metadata.setdefault("creationTimestamp", time.strftime("%FT%TZ", time.gmtime()))
            self.objects[metadata["name"]] = item
            if change == "DELETED":
                del self.objects[metadata["name"]]
            text = json.dumps(item).encode()
            self.events.append(b'{"type":"%s","object":%s}\n' % (change.encode(), text))
            self.changed.notify_all()
            return text

    def page(self, start: int, limit: int) -> bytes:
        with self.changed:
            stored, version = list(self.objects.values()), len(self.events)
        total = self.bulk_count + len(stored)
        end = min(start + (limit or total), total)
        items = (self.make_bulk(i) if i < self.bulk_count
                 else json.dumps(stored[i - self.bulk_count]) for i in range(start, end))
        metadata = {"resourceVersion": str(version), "continue": str(end) if end < total else ""}
        return f'{{"metadata":{json.dumps(metadata)},"items":[{",".join(items)}]}}'.encode()

    def write(self, method: str, name: str, body: Object) -> Answer:
        with self.changed:
            old = self.objects.get(name or body["metadata"]["name"])
            if method == "POST":
                return (409, b"{}") if old else (201, self.put(body))
            if not old:
                return 404, b"{}"
            version = old["metadata"]["resourceVersion"]
            if body.get("metadata", {}).get("resourceVersion", version) != version:
                return 409, b"{}"
            if method == "DELETE":
                return 200, self.put(old, "DELETED")
            return 200, self.put(body if method == "PUT" else merge(old, {"metadata": {}, **body}))


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.clusters: dict[str, dict[str, Collection]] = defaultdict(
            lambda: defaultdict(Collection))
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients are killed on purpose."""

    def kubeconfig(self, cluster: str) -> str:
        server = f"http://127.0.0.1:{self.server_port}/{cluster}"
        return json.dumps({"current-context": "stub",
                           "contexts": [{"name": "stub", "context": {"cluster": "stub"}}],
                           "clusters": [{"name": "stub", "cluster": {"server": server}}]})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def log_message(self, format: str, *args: Any) -> None:
        """Quiet."""

    def answer(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def watch(self, collection: Collection, version: int, seconds: int) -> None:
        self.send_response(200)
        self.send_header("Connection", "close")
        self.end_headers()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with collection.changed:
                if len(collection.events) == version:
                    collection.changed.wait(deadline - time.monotonic())
                events = collection.events[version:]
            version += len(events)
            self.wfile.write(b"".join(events))

    def serve(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        cluster, root, *rest = url.path.strip("/").split("/")
        if root == "version":
            return self.answer(200, b'{"major": "1", "minor": "34", "gitVersion": "v1.34.0"}')
        rest = rest[1 if root == "api" else 2:]
        plural, name, *_ = (rest[2:] if rest[0] == "namespaces" and len(rest) > 2 else rest) + [""]
        collection = self.server.clusters[cluster][plural]
        if self.command != "GET":
            self.answer(*collection.write(self.command, name, body))
        elif "watch" in query:
            self.watch(collection, int(query["resourceVersion"]), int(query["timeoutSeconds"]))
        elif not name:
            start, limit = int(query.get("continue", 0)), int(query.get("limit", 0))
            self.answer(200, collection.page(start, limit))
        else:
            found = collection.objects.get(name)
            self.answer(200 if found else 404, json.dumps(found or {}).encode())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

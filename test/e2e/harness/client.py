"""JSON over one kept-alive HTTP connection."""

import http.client
import json
from urllib.parse import urlsplit


class Refused(AssertionError):
    def __init__(self, request, status, text):
        super().__init__(f"{request}: {status}: {text}")
        self.status = status


class Client:
    def __init__(self, url, tls=None, headers=None):
        address = urlsplit(url).netloc
        self.connection = (http.client.HTTPSConnection(address, context=tls, timeout=60) if tls
                           else http.client.HTTPConnection(address, timeout=60))
        self.headers = headers or {}

    def text(self, method, path, body=None, content_type="application/json"):
        data = None if body is None else json.dumps(body)
        headers = {**self.headers, "Content-Type": content_type}
        try:
            reply = self.exchange(method, path, data, headers)
        except OSError:  # the server was restarted
            self.connection.close()
            reply = self.exchange(method, path, data, headers)
        text = reply.read().decode()
        if reply.status >= 300:
            raise Refused(f"{method} {path}", reply.status, text)
        return text

    def exchange(self, method, path, data, headers):
        self.connection.request(method, path, data, headers)
        return self.connection.getresponse()

    def call(self, *arguments, **keywords):
        return json.loads(self.text(*arguments, **keywords))

    def close(self):
        self.connection.close()

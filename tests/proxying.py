"""A reverse proxy on loopback, as small as nginx's plain `proxy_pass`."""

import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

KINDS = {
    "plain": {"prefix": "/", "keeps_host": False},
    "prefix": {"prefix": "/user/ada/proxy/", "keeps_host": True},
    "plain-prefix": {"prefix": "/blackjack/", "keeps_host": False},
}


@contextmanager
def proxying(link, prefix, keeps_host, name="127.0.0.1"):
    """Gives `link` as it is through the proxy, for a browser that knows the proxy by `name`."""
    behind = urlsplit(link)

    class Forwarder(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(prefix):
                self.send_error(404)
                return
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if not keeps_host:
                self.headers.replace_header("Host", behind.netloc)
            with closing(HTTPConnection(behind.netloc)) as server:
                path = "/" + self.path.removeprefix(prefix)
                server.request(self.command, path, body, dict(self.headers))
                response = server.getresponse()
                self.send_response_only(response.status)
                for header in response.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(response.read())

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://{name}:{proxy.server_port}{prefix}?{behind.query}"
        finally:
            proxy.shutdown()

"""Write to a mock of S3 and of the metadata service, and print who signed each write.

Run it on a network that has nothing but loopback, so that it can reach no real one.
"""

import json
import os
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from blockmotif.store.files import open_storage
from blockmotif.store.settings import Settings

ROLE = {"AccessKeyId": "role", "SecretAccessKey": "s", "Token": "of-the-role"}


class Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        if signature := self.headers["Authorization"]:
            key = signature.split("Credential=")[1].split("/")[0]
            print(self.path, key, self.headers["X-Amz-Security-Token"])
        self.answer("token")

    def do_GET(self):
        role = ROLE | {"Expiration": "2099-01-01T00:00:00Z"}
        self.answer("name" if self.path.endswith("/") else json.dumps(role))

    def answer(self, text):
        self.send_response(200)
        self.send_header("ETag", "tag")
        self.end_headers()
        self.wfile.write(text.encode())


if __name__ == "__main__":
    assert not any(name.startswith(("e", "w")) for _, name in socket.if_nameindex())
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    os.environ["AWS_METADATA_ENDPOINT"] = url
    for variables in json.loads(sys.argv[1]):
        os.environ |= {name: value.format(url=url) for name, value in variables.items()}
        open_storage(Settings(storage_url="s3://bucket")).put("file", b"")

"""Does what Ryuk does for one client: acknowledges its filter, and prunes what matches once it has gone."""

import json
import socket
import time
from urllib.parse import parse_qs, quote


def ask(method, path):
    with socket.socket(socket.AF_UNIX) as engine:
        engine.connect("/var/run/docker.sock")
        engine.sendall(f"{method} {path} HTTP/1.0\r\n\r\n".encode())
        return json.loads(engine.makefile("rb").read().partition(b"\r\n\r\n")[2] or "null")


if __name__ == "__main__":
    client = socket.create_server(("127.0.0.1", 8080)).accept()[0].makefile("rw")
    query = "filters=" + quote(json.dumps(parse_qs(client.readline().strip())))
    print("ACK", file=client, flush=True)
    client.read()
    while ask("GET", f"/containers/json?all=1&{query}"):
        time.sleep(0.1)
    for network in ask("GET", f"/networks?{query}"):
        ask("DELETE", f"/networks/{network['Id']}")
    for volume in ask("GET", f"/volumes?{query}")["Volumes"]:
        ask("DELETE", f"/volumes/{volume['Name']}")

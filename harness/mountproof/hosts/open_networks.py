"""A backend's record of the networks that it has to close."""

import threading
from concurrent.futures import ThreadPoolExecutor

from mountproof.hosts.interface import HostLost, Network


class OpenNetworks:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: set[Network] = set()
        self._closed = False

    def add(self, network: Network) -> None:
        """Record a network. Call this before its hosts start, so that `close` can cut the start short."""
        with self._lock:
            if not self._closed:
                self._open.add(network)
                return
        network.close()
        raise HostLost("the backend is closed")

    def discard(self, network: Network) -> None:
        with self._lock:
            self._open.discard(network)

    def close(self) -> None:
        """Close all the networks at once. If one fails to close, the others are still closed."""
        with self._lock:
            self._closed = True
            networks = list(self._open)
        if networks:
            with ThreadPoolExecutor(len(networks)) as pool:
                closings = [pool.submit(network.close) for network in networks]
            for closing in closings:
                closing.result()

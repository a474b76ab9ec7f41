"""Joins the user's terminal to a shell on a host."""

import os
import select
import sys
import termios
import tty

from mountproof.live.channel import open_call
from mountproof.live.registry import RegisteredCluster


def attach(entry: RegisteredCluster, node: str) -> None:
    """Returns when the shell ends."""
    keyboard, screen = sys.stdin.fileno(), sys.stdout.buffer
    columns, rows = os.get_terminal_size(keyboard)
    env = {name: os.environ[name] for name in ("TERM", "NO_COLOR") if name in os.environ} | {"LANG": "C.UTF-8"}
    _, channel = open_call(entry, "terminal", node=node, env=env, rows=rows or 24, columns=columns or 80)
    saved = termios.tcgetattr(keyboard)
    try:
        tty.setraw(keyboard, termios.TCSANOW)
        output = channel.unread
        while True:
            screen.write(output)
            screen.flush()
            output, (ready, _, _) = b"", select.select([keyboard, channel.socket], [], [])
            if channel.socket in ready and not (output := channel.socket.recv(1 << 16)):
                return
            if keyboard in ready:
                if not (typed := os.read(keyboard, 4096)):
                    return
                channel.socket.sendall(typed)
    except ConnectionError:
        return
    finally:
        termios.tcsetattr(keyboard, termios.TCSADRAIN, saved)
        channel.close()

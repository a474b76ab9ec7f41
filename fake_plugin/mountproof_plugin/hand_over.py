"""Has a process that has done the plugin's imports run it: python3 -IS hand_over.py SOCKET ARGUMENT...

This is the task that Nomad sees. Each of the two ends when the other does. It imports as little as `wait.py`.
"""

import _json
import _socket
import posix
import sys

if __name__ == "__main__":
    starter = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    starter.connect(sys.argv[1])
    endpoint, *arguments = map(_json.encode_basestring_ascii, (posix.environ[b"CSI_ENDPOINT"].decode(), *sys.argv[2:]))
    request = f'[[{",".join(arguments)}], {{"CSI_ENDPOINT": {endpoint}}}]'
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    starter.sendmsg([request.encode()], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    while starter.recv(64):
        pass
    sys.exit("the plugin has ended")

"""Listens on a SOCK_SEQPACKET socket for FakeHelper.java, since Java cannot.

Writes "listening", "packet HEX [PATH...]" and "closed", one to a line. A PATH leads to a
descriptor that came with the packet. Reads "send HEX" and "hang_up". Ends with its input.
"""

import contextlib
import os
import socket
import sys
import threading

MAX_PACKET_BYTES = 128 * 1024


def relay_packets(listener: socket.socket, connections: list[socket.socket]) -> None:
    while True:
        connection, _ = listener.accept()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * MAX_PACKET_BYTES)
        connections.append(connection)
        with contextlib.suppress(OSError):
            while True:
                packet, descriptors, _, _ = socket.recv_fds(connection, MAX_PACKET_BYTES, 8)
                if not packet:
                    break
                paths = [f"/proc/{os.getpid()}/fd/{number}" for number in descriptors]
                print("packet", packet.hex(), *paths, flush=True)
        print("closed", flush=True)


def main() -> None:
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(sys.argv[1])
    listener.listen()
    print("listening", flush=True)
    connections: list[socket.socket] = []
    threading.Thread(target=relay_packets, args=(listener, connections), daemon=True).start()
    for line in sys.stdin:
        command, _, argument = line.strip().partition(" ")
        with contextlib.suppress(OSError):
            if command == "send":
                connections[-1].send(bytes.fromhex(argument))
            else:
                connections[-1].shutdown(socket.SHUT_RDWR)
    os._exit(0)


if __name__ == "__main__":
    main()

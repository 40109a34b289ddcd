"""The bytes of Documentation/protocols.md, written apart from the C code that they check."""

import socket
import struct
from dataclasses import dataclass

PAGE_SIZE = 4096
MARKS_PER_PAGE = 78
EXTENSION = 0x7463
UPDATE, READY, HEARTBEAT, ENDING, RECEIPT, CLOCK_PROBE, CLOCK_REPLY, CLOCK_SAMPLE = range(1, 9)
PING, PONG = 9, 10
UNKNOWN_KIND = 999
CODES = {
    2: {"CLOSE": 1, "TCONNECT": 2, "RCONNECT": 3, "TINIT": 4, "RINIT": 5, "DATA": 6, "FIN": 7},
    3: {"CLOSE": 0, "TINIT": 1, "RINIT": 2, "DATA": 3, "FIN": 4, "TRACE_REQ": 6, "TRACE_RESP": 7}
    | {"CLOSE_RESP": 8, "TIME_SYNC": 9},
}
MAGIC = {2: b"677768\0\0", 3: b"766679\0\0"}

HEADER_PAGE = b"""\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;
\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;
\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;
\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;
"""
MARK_FORMAT = b"""name: mark
ID: 900
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;
\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:int run;\toffset:8;\tsize:4;\tsigned:1;
\tfield:int source;\toffset:12;\tsize:4;\tsigned:1;
\tfield:int number;\toffset:16;\tsize:4;\tsigned:1;

print fmt: "run %d cpu %d number %d", REC->run, REC->source, REC->number
"""


def be32(*values: int) -> bytes:
    return struct.pack(f">{len(values)}I", *values)


def blob(size_code: str, data: bytes) -> bytes:
    return struct.pack("<" + size_code, len(data)) + data


def head(cpus: int | None, tasks: bool = True, options: bytes = b"") -> bytes:
    """A version 6 file through the task names or, given CPUS, through the options."""
    data = b"\x17\x08\x44tracing6\0\0\x08" + struct.pack("<I", PAGE_SIZE)
    data += b"header_page\0" + blob("Q", HEADER_PAGE) + b"header_event\0" + blob("Q", b"")
    data += struct.pack("<II", 0, 1) + b"mock\0" + struct.pack("<I", 1) + blob("Q", MARK_FORMAT)
    data += blob("I", b"") + blob("I", b"")
    if tasks:
        data += blob("Q", b"7 early\n")
    if cpus is not None:
        data += struct.pack("<I", cpus) + b"options  \0" + options + b"\0\0"
    return data


def page_time(index: int) -> bytes:
    return struct.pack("<Q", 10**9 + index * 1000)


def page(run: int, cpu: int, index: int) -> bytes:
    first = index * MARKS_PER_PAGE
    records = b"".join(
        struct.pack("<IHBBiiii28x", 12 | 1 << 5, 900, 0, 0, 7, run, cpu, first + n)
        for n in range(MARKS_PER_PAGE)
    )
    return (page_time(index) + blob("Q", records)).ljust(PAGE_SIZE, b"\0")


def frame(protocol: int, name: str, fixed: bytes = b"", rest: bytes = b"") -> bytes:
    body = (be32(len(fixed)) if protocol == 3 else b"") + fixed + rest
    return be32(8 + len(body), CODES[protocol].get(name, EXTENSION)) + body


@dataclass
class Control:
    sock: socket.socket
    protocol: int
    trickle: bool = False

    def write(self, data: bytes) -> None:
        step = 1 if self.trickle else max(len(data), 1)
        for at in range(0, len(data), step):
            self.sock.sendall(data[at : at + step])

    def read(self, size: int) -> bytes:
        data = self.sock.recv(size, socket.MSG_WAITALL) if size else b""
        if len(data) < size:
            raise EOFError("the other end closed the connection")
        return data

    def word(self) -> bytes:
        return b"".join(iter(lambda: self.read(1), b"\0"))

    def expect(self, wanted: bytes) -> None:
        got = self.read(len(wanted))
        assert got == wanted, f"got {got!r}, wanted {wanted!r}"

    def send(self, name: str, fixed: bytes = b"", rest: bytes = b"") -> None:
        self.write(frame(self.protocol, name, fixed, rest))

    def receive(self) -> tuple[str, bytes, bytes]:
        """The name, the fixed part and the rest. Protocol 2 has all of a body in the rest."""
        size, code = struct.unpack(">II", self.read(8))
        body = self.read(size - 8)
        names = {number: name for name, number in CODES[self.protocol].items()}
        name = "EXTENSION" if code == EXTENSION else names[code]
        if self.protocol == 2:
            return name, b"", body
        end = 4 + int.from_bytes(body[:4], "big")
        return name, body[4:end], body[end:]

    def send_pieces(self, name: str, data: bytes, kind: int = 0) -> None:
        for at in range(0, max(len(data), 1), 8000):
            piece = data[at : at + 8000]
            if name == "EXTENSION":
                fixed = be32(kind | (at + 8000 < len(data)) << 31)
            else:
                fixed = be32(len(piece)) if self.protocol == 2 else b""
            self.send(name, fixed, piece)

"""perfetto_schema.py FILE: the descriptors of Perfetto's schema that its program FILE carries.

They go to standard output, as protoc's --descriptor_set_in takes them.
"""
import re
import sys

program = open(sys.argv[1], "rb").read()
files = {}
for found in re.finditer(rb"\n([\x80-\xff]{0,3}[\0-\x7f])\n(.)(protos/perfetto/[\w/]+\.proto)", program, re.S):
    size = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(found[1]))
    if found[2][0] == len(found[3]):
        files.setdefault(found[3], program[found.start():found.end(1) + size])
sys.stdout.buffer.write(b"".join(files.values()))

"""list_perfetto.py FILE: one line for each event of a Perfetto trace, with tracks and names resolved.

The numbers are those of perfetto_trace.proto.
"""
import collections
import sys


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def decode(data):
    fields, at = collections.defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        assert key & 7 in (0, 2)
        if key & 7 == 2:
            assert at + value <= len(data)
            value, at = data[at:at + value], at + value
        fields[key >> 3].append(value)
    return fields


def shown(value):
    return repr(value.decode()) if isinstance(value, bytes) else str(value - (value >> 63 << 64))


def annotation(fields):
    if 12 in fields:
        return "[" + ",".join(annotation(decode(element)) for element in fields[12]) + "]"
    return str(fields[3][0]) if 3 in fields else shown((fields[4] + fields[6] + [b""])[0])


tracks, names_by_sequence = {}, {}
for packet in map(decode, decode(open(sys.argv[1], "rb").read())[1]):
    # Interned names hold within one sequence, from the packet that clears its state.
    if packet[13] == [1]:
        names_by_sequence[packet[10][0]] = {2: {}, 3: {}}
    names = names_by_sequence[packet[10][0]]
    for track in map(decode, packet[60]):
        thread = decode(track[4][0]) if track[4] else None
        name = f"{thread[5][0].decode()}-{thread[2][0]}" if thread else track[2][0].decode()
        tracks[track[1][0]] = (tracks[track[5][0]] + "/" if track[5] else "") + name
    for interned in map(decode, packet[12]):
        for table in names:
            names[table].update((entry[1][0], entry[2][0].decode()) for entry in map(decode, interned[table]))
    for event in map(decode, packet[11]):
        assert packet[13] == [2]
        words = [names[2][n] for n in event[10]] + [shown(v) for v in event[23] + event[30]]
        words += [f"{names[3][a[1][0]]}={annotation(a)}" for a in map(decode, event[4])]
        print(packet[8][0], ["begin", "end", "instant", "counter"][event[9][0] - 1], tracks[event[11][0]], *words)
    for bundle in map(decode, packet[1]):
        for event in map(decode, bundle[2]):
            kind = max(event)
            print(event[1][0], "cpu", bundle[1][0], "ftrace", kind, *(shown(v[0]) for v in decode(event[kind][0]).values()))

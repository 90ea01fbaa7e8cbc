"""Checks or writes events of columns with pyarrow, for PyArrowTest.

Usage: pyarrow_peer.py check|write DIRECTORY ROWS. Each file in the directory is one event.
"""
import pathlib
import struct
import sys
from decimal import Context, Decimal

import pyarrow as pa

EXACT = Context(prec=38)

# Each column's type, and its value in row n. PyArrowTest has the same in SQL, in the same order.
COLUMNS = [
    (pa.bool_(), lambda n: n % 3 == 0),
    (pa.int8(), lambda n: n % 256 - 128),
    (pa.int16(), lambda n: 40 * n - 32768),
    (pa.int32(), lambda n: -n),
    (pa.int64(), lambda n: (n % 3 - 1) * (2**63 - 1)),
    (pa.float32(), lambda n: n / 7),
    (pa.float64(), lambda n: -n / 3),
    (pa.decimal128(15, 2), lambda n: (n - 300) * Decimal("1.01")),
    (pa.decimal128(38, 10), lambda n: EXACT.multiply(n % 3 - 1, Decimal("12345678901234567890123.0123456789"))),
    (pa.string(), lambda n: "abc"),
    (pa.string(), lambda n: "" if n % 3 == 0 else "é😀" + str(n % 5)),
    (pa.string(), lambda n: str(n)),
    (pa.binary(), lambda n: b"\x00\xff"),
    (pa.binary(), lambda n: str(n).encode()),
    (pa.date32(), lambda n: 40 * n - 365),
    (pa.time32("ms"), lambda n: 86_399_000),
    (pa.timestamp("ms"), lambda n: n * 86_400_000 - 999),
    (pa.timestamp("us"), lambda n: -1),
    (pa.timestamp("ns"), lambda n: -876_543_211),
    (pa.timestamp("ms", "UTC"), lambda n: n),
    (pa.duration("ms"), lambda n: 93_784_005),
    (pa.list_(pa.list_(pa.int32())), lambda n: [[n, n % 2 or None], None]),
    (pa.map_(pa.string(), pa.int32()), lambda n: [("a", n % 3 or None)]),
    (pa.map_(pa.int32(), pa.struct([("s", pa.string())])), lambda n: [(n, {"s": "x"})]),
    (
        pa.struct([("a", pa.struct([("b", pa.bool_()), ("c", pa.string())])), ("d", pa.list_(pa.string()))]),
        lambda n: {"a": {"b": n > 5, "c": "c"}, "d": ["d"]},
    ),
    (pa.map_(pa.int32(), pa.int32()), lambda n: [(n % 4, 1)]),
]
MONTHS = 27


def batch_of(numbers):
    columns = {"n": pa.array(numbers, pa.int32())}
    for i, (kind, value) in enumerate(COLUMNS):
        columns[f"c{i}"] = pa.array([value(n) if (n + i) % 29 else None for n in numbers], kind)
    return pa.record_batch(columns)


def plain(kind):
    """The type without its dictionaries."""
    if pa.types.is_dictionary(kind):
        return kind.value_type
    if pa.types.is_map(kind):
        return pa.map_(plain(kind.key_type), plain(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(plain(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, plain(field.type)) for field in kind])
    return kind


def require(holds, *what):
    if not holds:
        sys.exit(" ".join(map(str, what)))


def check(directory, rows):
    seen, dictionaries = [], 0
    for path in sorted(directory.iterdir()):
        source = pa.BufferReader(path.read_bytes())
        (batch,) = pa.ipc.open_stream(source)
        require(source.tell() == source.size(), path.name, "has bytes after its end")
        batch.validate(full=True)
        numbers = batch["n"].to_pylist()
        expected = batch_of(numbers)
        require(batch.schema.names == expected.schema.names + ["months"], batch.schema)
        for name in expected.schema.names:
            found, wanted = batch[name], expected[name]
            dictionaries += pa.types.is_dictionary(found.type)
            require(plain(found.type) == wanted.type, name, "is", found.type, "and not", wanted.type)
            require(found.cast(wanted.type).equals(wanted), path.name, name, found, wanted)
        # pyarrow validates this type, but has no Python class for its values.
        months = batch.select(["months"])
        require(str(months.schema.types[0]) == "month_interval", months.schema)
        values = months.to_struct_array().buffers()[-1]
        require(set(struct.unpack_from(f"<{len(numbers)}i", values)) == {MONTHS}, "months differ")
        seen += numbers
    require(sorted(seen) == list(range(1, rows + 1)), "rows are missing or repeated")
    require(dictionaries, "no column has a dictionary")
    print(len(seen), "rows")


def write(directory, rows):
    """An event for each compression. The last also has dictionaries."""
    for part, compression in enumerate([None, "lz4", "zstd"]):
        batch = batch_of(range(1 + part, rows + 1, 3))
        if compression == "zstd":
            batch = pa.record_batch(
                [c.dictionary_encode() if c.type in (pa.string(), pa.int64()) else c for c in batch.columns],
                names=batch.schema.names,
            )
        options = pa.ipc.IpcWriteOptions(compression=compression)
        with pa.ipc.new_stream(str(directory / str(part)), batch.schema, options=options) as out:
            out.write_batch(batch)


{"check": check, "write": write}[sys.argv[1]](pathlib.Path(sys.argv[2]), int(sys.argv[3]))

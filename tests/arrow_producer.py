"""Arrow batches of int64 and text columns, in capsules, with no Arrow library.

`Producer.unreleased` counts the schemas, batches and streams that have not been released.
"""

import ctypes
import errno
import itertools
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int32, c_int64, c_void_p

RELEASE = CFUNCTYPE(None, c_void_p)
GET = CFUNCTYPE(c_int, c_void_p, c_void_p)
GET_ERROR = CFUNCTYPE(c_void_p, c_void_p)

new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi))


class Schema(ctypes.Structure):
    _fields_ = [("format", c_char_p), ("name", c_char_p), ("metadata", c_char_p),
                ("flags", c_int64), ("n_children", c_int64), ("children", POINTER(c_void_p)),
                ("dictionary", c_void_p), ("release", RELEASE), ("private_data", c_void_p)]


class Array(ctypes.Structure):
    _fields_ = [("length", c_int64), ("null_count", c_int64), ("offset", c_int64),
                ("n_buffers", c_int64), ("n_children", c_int64), ("buffers", POINTER(c_void_p)),
                ("children", POINTER(c_void_p)), ("dictionary", c_void_p), ("release", RELEASE),
                ("private_data", c_void_p)]


class Stream(ctypes.Structure):
    _fields_ = [("get_schema", GET), ("get_next", GET), ("get_last_error", GET_ERROR),
                ("release", RELEASE), ("private_data", c_void_p)]


class Producer:
    def __init__(self):
        self.kept = []
        self.unreleased = 0
        self.release = RELEASE(self.count_release)

    def count_release(self, address):
        self.unreleased -= 1

    def addresses(self, items):
        self.kept += items
        return (c_void_p * len(items))(*[item and ctypes.addressof(item) for item in items])

    def capsule(self, struct, name):
        """It has no destructor, so only the consumer could release what it holds."""
        self.kept += [struct, name]
        return new_capsule(ctypes.addressof(struct), name, None)

    def schema(self, columns):
        fields = [Schema(b"u" if isinstance(values[0], str) else b"l", name.encode(),
                         release=self.release) for name, values in columns.items()]
        return Schema(b"+s", n_children=len(fields), children=self.addresses(fields),
                      release=self.release)

    def column(self, values):
        present = c_int64(sum((value is not None) << row for row, value in enumerate(values)))
        if isinstance(values[0], str):
            texts = [(value or "").encode() for value in values]
            offsets = itertools.accumulate(map(len, texts), initial=0)
            buffers = [present, (c_int32 * (len(values) + 1))(*offsets),
                       ctypes.create_string_buffer(b"".join(texts))]
        else:
            buffers = [present, (c_int64 * len(values))(*[value or 0 for value in values])]
        return Array(len(values), values.count(None), n_buffers=len(buffers),
                     buffers=self.addresses(buffers), release=self.release)

    def array(self, columns):
        children = [self.column(values) for values in columns.values()]
        return Array(children[0].length, n_buffers=1, n_children=len(children),
                     buffers=self.addresses([None]), children=self.addresses(children),
                     release=self.release)


class Batch(Producer):
    def __init__(self, **columns):
        super().__init__()
        self.columns = columns

    def __arrow_c_array__(self):
        self.unreleased += 2
        return (self.capsule(self.schema(self.columns), b"arrow_schema"),
                self.capsule(self.array(self.columns), b"arrow_array"))


class Batches(Producer):
    """Each item is a dict of columns, or else the message with which the stream fails there."""

    def __init__(self, *items):
        super().__init__()
        self.items = list(items)
        self.message = None

    def hand_over(self, struct, address):
        self.kept.append(struct)
        self.unreleased += 1
        ctypes.memmove(address, ctypes.byref(struct), ctypes.sizeof(struct))
        return 0

    def get_schema(self, stream, address):
        return self.hand_over(self.schema(self.items[0]), address)

    def get_next(self, stream, address):
        if not self.items:
            ctypes.memset(address, 0, ctypes.sizeof(Array))
            return 0
        item = self.items.pop(0)
        if isinstance(item, str):
            self.message = ctypes.create_string_buffer(item.encode())
            return errno.EIO
        return self.hand_over(self.array(item), address)

    def __arrow_c_stream__(self):
        stream = Stream(GET(self.get_schema), GET(self.get_next),
                        GET_ERROR(lambda stream: ctypes.addressof(self.message)), self.release)
        return self.capsule(stream, b"arrow_array_stream")

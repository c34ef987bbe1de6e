"""Turns a field's declared type into its size on the air, and into what a receiver gets."""

import dataclasses
import functools
import operator
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, NoReturn, Self

import numpy as np

from sim.wire import I32, Fixed, Floating, Integer, Omitted, Real32, Rows, rounded, rounded_rows

LENGTH_BITS = 8


class FrozenMap(dict[Any, Any]):
    """A mapping in a message. `bits` is set once its content has been encoded."""

    __slots__ = ("bits",)
    bits: int

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("A mapping in a message cannot be changed: copy it with dict(...)")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Codec(NamedTuple):
    """`encode` gives the value as it arrives, which is the same object if nothing is lost.

    `bits` is a number or a function of the value. None for `encode` leaves every value as it is.
    """

    bits: int | Callable[[Any], int]
    encode: Callable[[Any], Any] | None

    def bits_of(self, value: object) -> int:
        return self.bits if isinstance(self.bits, int) else self.bits(value)


@dataclasses.dataclass(slots=True)
class _Tally:
    """Counts the changeable things that encoding has copied, which receivers must not share."""

    made: int = 0


COPIES = _Tally()


# Classes that know their own size and encoding, with their subclasses.
OPAQUE: dict[type, Codec] = {}


def codec_of(declared: Any) -> Codec:
    origin, parts = typing.get_origin(declared), typing.get_args(declared)
    if origin is Annotated and Omitted in parts:
        return _optional(codec_of(typing.get_args(parts[0])[0]), omitted=True)
    if origin is Annotated:
        formats = [part for part in parts if isinstance(part, Integer | Fixed | Floating | Rows)]
        return _number(formats[-1]) if formats else codec_of(parts[0])
    if origin in (typing.Union, types.UnionType) and parts[1:] == (type(None),):
        return _optional(codec_of(parts[0]))
    if origin is tuple and parts and parts[-1] is not ...:
        return _record([*map(codec_of, parts)], tuple)
    if origin in (tuple, list, Sequence) and parts:
        return _sequence(codec_of(parts[0]))
    if origin in (dict, Mapping) and parts:
        return _mapping(*map(codec_of, parts))
    if origin is type:  # the key of a message, which has its own type byte
        return Codec(0, None)
    if declared in _PLAIN:
        return _PLAIN[declared]()
    if isinstance(declared, type):
        for base, codec in OPAQUE.items():
            if issubclass(declared, base):
                return codec
        if hasattr(declared, "_fields") or dataclasses.is_dataclass(declared):
            return fields_codec(declared)
    raise TypeError(f"{declared} has no size on the air")


@functools.cache
def fields_codec(cls: Any) -> Codec:
    """That of a dataclass or a named tuple."""
    hints = typing.get_type_hints(cls, include_extras=True)
    if hasattr(cls, "_fields"):
        return _record([codec_of(hints.get(name)) for name in cls._fields], cls)
    names = [field.name for field in dataclasses.fields(cls)]
    return _record([codec_of(hints[name]) for name in names], cls, names)


def _same(value: Any) -> Any:
    return value


def _number(form: Integer | Fixed | Floating | Rows) -> Codec:
    if isinstance(form, Rows):
        return _rows(form)
    _, _, low, high = form.grain

    def whole(value: int) -> int:
        if not low <= operator.index(value) <= high:
            raise ValueError(f"{value} does not fit a field that holds {low} to {high}")
        return value

    if isinstance(form, Integer):
        return Codec(form.bits, None if form.wraps else whole)
    return Codec(form.bits, functools.partial(rounded, *form.grain))


def _rows(form: Rows) -> Codec:
    row_bits = sum(column.bits for column in form.formats)
    grains = np.array([column.grain for column in form.formats], np.float64)

    def encode(rows: Any) -> Any:
        arrives = rounded_rows(np.asarray(rows, float).reshape(-1, len(grains)), grains)
        arrives.setflags(write=False)
        return arrives

    return Codec(lambda rows: LENGTH_BITS + row_bits * len(rows), encode)


def _optional(inner: Codec, *, omitted: bool = False) -> Codec:
    """A value of fixed size keeps one pattern for None. Any other is announced by a bit."""
    bits, encode = inner

    def announced(value: object) -> int:
        return 1 if value is None else 1 + inner.bits_of(value)

    return Codec(
        bits if isinstance(bits, int) and not omitted else announced,
        encode and (lambda value: None if value is None else encode(value)),
    )


def _record(codecs: list[Codec], cls: Any, names: Sequence[str] | None = None) -> Codec:
    """That of a tuple, or of a dataclass with these fields.

    Its functions are written out field by field, as a dataclass's are, because they run for every
    frame, and loops over the fields would cost three times as much.
    """
    reads = [f"record.{name}" for name in names] if names else []
    reads = reads or [f"record[{at}]" for at in range(len(codecs))]
    scope: dict[str, Any] = {"cls": cls, "put": object.__setattr__, "COPIES": COPIES}
    fixed_bits, sizes, steps, unchanged, values = 0, [], [], [], [*reads]
    for at, (read, codec) in enumerate(zip(reads, codecs, strict=True)):
        scope[f"bits{at}"], scope[f"encode{at}"] = codec
        if isinstance(codec.bits, int):
            fixed_bits += codec.bits
        else:
            sizes.append(f"bits{at}({read})")
        if codec.encode:
            values[at] = f"value{at}"
            steps.append(f"value{at} = encode{at}({read})")
            unchanged.append(f"value{at} is {read}")
    if names is None:
        wrong = f"raise ValueError(f'{{record}} should have {len(codecs)} items')"
        steps.insert(0, f"if len(record) != {len(codecs)}: {wrong}")
        unchanged.append("type(record) is cls")
        making = [f"made = tuple.__new__(cls, [{', '.join(values)}])"]
    else:
        is_frozen = cls.__dataclass_params__.frozen
        unchanged.append(str(is_frozen))
        making = ["made = object.__new__(cls)", *["COPIES.made += 1"] * (not is_frozen)]
        making += [f"put(made, {n!r}, {v})" for n, v in zip(names, values, strict=True)]
    body = [*steps, f"if {' and '.join(unchanged)}: return record", *making, "return made"]
    exec("\n    ".join(["def encode(record):", *body]), scope)
    exec(f"def bits(record): return {' + '.join([str(fixed_bits), *sizes])}", scope)
    return Codec(scope["bits"] if sizes else fixed_bits, scope["encode"])


def _sequence(item: Codec) -> Codec:
    each, encoder = item

    def bits(items: Sequence[object]) -> int:
        return LENGTH_BITS + (each * len(items) if isinstance(each, int) else sum(map(each, items)))

    def encode(items: Sequence[object]) -> Sequence[object]:
        if encoder is None or not items:
            return tuple(items)
        arrives = tuple(map(encoder, items))
        is_same = type(items) is tuple and all(map(operator.is_, arrives, items))
        return items if is_same else arrives

    return Codec(bits, encode)


def _mapping(key: Codec, value: Codec) -> Codec:
    encode_key, encode_value = key.encode, value.encode or _same
    is_fixed = isinstance(key.bits, int) and isinstance(value.bits, int)
    pair_bits = key.bits_of(None) + value.bits_of(None) if is_fixed else None

    def bits(items: Mapping[object, object]) -> int:
        if type(items) is FrozenMap:
            return items.bits
        if pair_bits:
            return LENGTH_BITS + pair_bits * len(items)
        return LENGTH_BITS + sum(map(key.bits_of, items)) + sum(map(value.bits_of, items.values()))

    def encode(items: Mapping[object, object]) -> Mapping[object, object]:
        if type(items) is FrozenMap:
            return items
        keys = map(encode_key, items) if encode_key else items
        arrives = FrozenMap(zip(keys, map(encode_value, items.values())))  # noqa: B905
        arrives.bits = bits(items)
        return arrives

    return Codec(bits, encode)


_PLAIN: dict[object, Callable[[], Codec]] = {
    bool: lambda: Codec(1, None),
    int: lambda: codec_of(I32),
    float: lambda: codec_of(Real32),
    bytes: lambda: Codec(lambda content: LENGTH_BITS + 8 * len(content), bytes),
    str: lambda: Codec(lambda text: LENGTH_BITS + 8 * len(text.encode()), None),
}

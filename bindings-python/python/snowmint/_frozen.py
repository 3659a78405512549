"""Frozen keyword-only dataclasses, without `dataclasses`.

That module and the `inspect` that it needs take about twice as long to import as all of snowmint.
Loading the records at first use would only move that cost into `decode`, `stats` and a leaser's
thread, where an import can meet a fork or the interpreter's end. So `dataclasses` is imported only
to answer its own questions, and to raise its error.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn, Self


def real_dataclass(record: "type[Frozen]") -> type:
    import dataclasses

    body = {"__annotations__": record.__annotations__, **record._defaults}
    for name in record._secrets:
        body[name] = dataclasses.field(default=body[name], repr=False)
    return dataclasses.dataclass(frozen=True, kw_only=True)(type(record.__name__, (), body))


class FromDataclass:
    """An attribute of the real dataclass, which is made when that is first asked for."""

    def __set_name__(self, record: "type[Frozen]", name: str) -> None:
        self._record, self._name = record, name

    def __get__(self, instance: object, owner: type) -> object:
        value = getattr(real_dataclass(self._record), self._name)
        setattr(self._record, self._name, value)
        return value


class Signature:
    """For `help` and its like. A subclass is left to show its own."""

    def __get__(self, instance: object, owner: "type[Frozen]") -> object:
        import inspect

        return inspect.signature(real_dataclass(owner)) if "_names" in vars(owner) else None


class Frozen:
    __slots__ = ()
    __match_args__ = ()

    # At run time, annotations would pass for fields.
    if TYPE_CHECKING:
        _names: tuple[str, ...]
        _defaults: dict[str, object]
        _secrets: tuple[str, ...]
        __signature__: object
    else:
        __signature__ = Signature()

    def __init__(self, **given: object) -> None:
        fields = self._defaults | given
        if wrong := fields.keys() ^ self._names:
            problem = "has no field" if min(wrong) in fields else "is missing the field"
            raise TypeError(f"{type(self).__name__}() {problem} {min(wrong)!r}")
        self.__setstate__(fields)

    def __setattr__(self, name: str, value: object) -> "NoReturn":
        from dataclasses import FrozenInstanceError

        raise FrozenInstanceError(f"cannot change the field {name!r}")

    def __delattr__(self, name: str) -> "NoReturn":
        Frozen.__setattr__(self, name, None)

    def __getstate__(self) -> dict[str, object]:
        fields = {name: getattr(self, name) for name in self._names}
        of_subclass: dict[str, object] = getattr(self, "__dict__", {})
        return fields | of_subclass

    def __setstate__(self, state: dict[str, object]) -> None:
        # An earlier release pickled no field that was added since.
        for name, value in (self._defaults | state).items():
            object.__setattr__(self, name, value)

    def __replace__(self, **changes: object) -> "Self":
        return type(self)(**self.__getstate__() | changes)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(tuple(getattr(self, name) for name in self._names))

    def __repr__(self) -> str:
        shown = (name for name in self._names if name not in self._secrets)
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in shown)
        return f"{type(self).__qualname__}({fields})"


def frozen(declared: type) -> type:
    """As `dataclass(frozen=True, kw_only=True, slots=True)`. The `repr` leaves out `_secrets`."""
    types, body = declared.__annotations__, {"_secrets": (), **vars(declared)}
    del body["__dict__"], body["__weakref__"]
    body["_defaults"] = {name: body.pop(name) for name in types if name in body}
    for name in ("__dataclass_fields__", "__dataclass_params__"):
        body[name] = FromDataclass()
    body |= {"__slots__": tuple(types), "_names": tuple(types), "__annotations__": types}
    return type(declared.__name__, (Frozen,), body)

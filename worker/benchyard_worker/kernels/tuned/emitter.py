"""Writes vector instructions as LLVM IR, for kernels whose shape is worked out in Python."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from benchyard.core.precisions import PRECISIONS
from benchyard_worker.kernels.tuned.compiler import CPU_FEATURES, VECTOR_BYTES

I32, I64 = ir.IntType(32), ir.IntType(64)


class Emitter:
    def __init__(self, builder: Any, element: Any) -> None:
        self.builder = builder
        self.dtype = next(name for name, each in PRECISIONS.items() if each.c_type == str(element))
        self.bits = 8 * PRECISIONS[self.dtype].item_bytes
        self.lanes = VECTOR_BYTES * 8 // self.bits
        self.vector = ir.VectorType(element, self.lanes)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def math(self, name: str, *vectors: Any) -> Any:
        """One of LLVM's floating-point intrinsics, such as fmuladd."""
        return self.call(f"llvm.{name}.v{self.lanes}f{self.bits}", self.vector, *vectors)

    def constant(self, value: float) -> Any:
        return self.vector([float(value)] * self.lanes)

    def shuffle(self, first: Any, second: Any, picks: list[int]) -> Any:
        return self.builder.shuffle_vector(first, second, ir.VectorType(I32, len(picks))(picks))

    def splat(self, scalar: Any) -> Any:
        blank = ir.VectorType(scalar.type, self.lanes)(ir.Undefined)
        return self.shuffle(
            self.builder.insert_element(blank, scalar, I32(0)), blank, [0] * self.lanes
        )

    def first_lanes(self, count: Any) -> Any:
        """A mask."""
        whole = ir.IntType(self.bits)
        numbers = ir.VectorType(whole, self.lanes)(list(range(self.lanes)))
        return self.builder.icmp_signed("<", numbers, self.splat(self.builder.trunc(count, whole)))

    def at(self, pointer: Any, index: Any, step: Any = 1) -> Any:
        """`pointer + index * step`; each of the two may be a Python number."""
        index, step = (I64(each) if isinstance(each, int) else each for each in (index, step))
        return self.builder.gep(pointer, [self.builder.mul(index, step)])

    def load(self, pointer: Any, mask: Any = None, lanes: int | None = None) -> Any:
        """Lanes outside the mask are zero, and their addresses are not touched."""
        vector = ir.VectorType(self.vector.element, lanes or self.lanes)
        pointer = self.builder.bitcast(pointer, vector.as_pointer())
        if mask is None:
            return self.builder.load(pointer, align=1)
        name = f"llvm.masked.load.v{self.lanes}f{self.bits}.p0"
        return self.call(name, vector, pointer, I32(1), mask, self.constant(0))

    def store(self, value: Any, pointer: Any, mask: Any = None) -> None:
        pointer = self.builder.bitcast(pointer, self.vector.as_pointer())
        if mask is None:
            self.builder.store(value, pointer, align=1)
        else:
            name = f"llvm.masked.store.v{self.lanes}f{self.bits}.p0"
            self.call(name, ir.VoidType(), value, pointer, I32(1), mask)

    def store_first(self, stores: list[tuple[Any, Any]], count: Any) -> None:
        """For each (vector, pointer), its first `count` lanes, which are fewer than all."""
        builder = self.builder
        if "avx512f" in CPU_FEATURES:
            for value, pointer in stores:
                self.store(value, pointer, self.first_lanes(count))
            return
        # Masked stores are slow or missing elsewhere: store a half, a quarter and so on.
        slots = [self.variable(value) for value, _ in stores]
        size = self.lanes // 2
        while size:
            with builder.if_then(builder.icmp_signed("!=", builder.and_(count, I64(size)), I64(0))):
                done = builder.and_(count, I64(-2 * size))
                for slot, (_, pointer) in zip(slots, stores, strict=True):
                    value = builder.load(slot)
                    piece = self.shuffle(value, value, list(range(size)))
                    target = builder.bitcast(self.at(pointer, done), piece.type.as_pointer())
                    builder.store(piece, target, align=1)
                    builder.store(
                        self.shuffle(value, value, list(range(size, size + self.lanes))), slot
                    )
            size //= 2

    def prefetch(self, pointer: Any, into_l1: bool = True) -> None:
        for_reading, level, data_cache = I32(0), I32(3 if into_l1 else 2), I32(1)
        address = self.builder.bitcast(pointer, cgutils.voidptr_t)
        self.call("llvm.prefetch.p0", ir.VoidType(), address, for_reading, level, data_cache)

    def apart(self, write: Callable[["Emitter", list[Any]], None], parts: list[Any]) -> None:
        """Has `write` fill a function of its own, and calls it with `parts`: values or lists.

        Within one large function, a loop gets spills and moves that come and go with any edit.
        """
        flat = [value for part in parts for value in (part if isinstance(part, list) else [part])]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in flat])
        module = self.builder.module
        function = ir.Function(module, kind, module.get_unique_name("apart"))
        function.linkage = "internal"
        function.attributes.add("noinline")
        inner = Emitter(ir.IRBuilder(function.append_basic_block()), self.vector.element)
        own = iter(function.args)
        write(inner, [[next(own) for _ in p] if isinstance(p, list) else next(own) for p in parts])
        inner.builder.ret_void()
        self.builder.call(function, flat)

    def variable(self, value: Any) -> Any:
        """A slot to load and store, which LLVM keeps in a register."""
        slot = cgutils.alloca_once(self.builder, value.type)
        self.builder.store(value, slot)
        return slot

    def clamp(self, slots: Iterable[Any], clamp: Any, widen: Callable[[Any], Any]) -> None:
        """`clamp` is (is on, pointer to the bounds); `widen` gives a bound the slots' type."""
        builder = self.builder
        with builder.if_then(builder.icmp_signed("!=", clamp[0], I64(0)), likely=False):
            for index, beyond in enumerate("<>"):
                bound = widen(builder.load(self.at(clamp[1], index)))
                for slot in slots:
                    value = builder.load(slot)
                    is_beyond = builder.fcmp_ordered(beyond, value, bound)
                    builder.store(builder.select(is_beyond, bound, value), slot)

    def unpack(self, argument: Any) -> Any:
        """A tuple's members; anything else as it is."""
        is_tuple = isinstance(argument.type, ir.Aggregate)
        return cgutils.unpack_tuple(self.builder, argument) if is_tuple else argument

    def cases(self, selector: Any, numbers: Iterable[int]) -> Iterator[int]:
        """What is written while a number is yielded runs when the selector equals it."""
        builder = self.builder
        done = builder.append_basic_block()
        switch = builder.switch(selector, done)
        for number in numbers:
            case = builder.append_basic_block()
            switch.add_case(I64(number), case)
            builder.position_at_end(case)
            yield number
            builder.branch(done)
        builder.position_at_end(done)

    def loop(self, count: Any) -> Any:
        """A context whose `index` runs from 0 to `count`."""
        return cgutils.for_range(self.builder, count)

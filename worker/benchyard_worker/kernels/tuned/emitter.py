"""Emits vector instructions as LLVM IR, for kernels whose loops are unrolled in Python."""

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
        """Call one of LLVM's floating-point intrinsics, such as fmuladd."""
        return self.call(f"llvm.{name}.v{self.lanes}f{self.bits}", self.vector, *vectors)

    def assembly(self, template: str, constraints: str, result: Any, *arguments: Any) -> Any:
        """One instruction. Unlike an intrinsic, its operands' types never change with LLVM."""
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.asm(kind, template, constraints, arguments, side_effect=False)

    def as_integers(self, vector: Any, bits: int) -> Any:
        """The same bits, as integers of this width."""
        return self.builder.bitcast(
            vector, ir.VectorType(ir.IntType(bits), 8 * VECTOR_BYTES // bits)
        )

    def as_vector(self, value: Any) -> Any:
        return self.builder.bitcast(value, self.vector)

    def constant(self, value: float) -> Any:
        return self.vector([float(value)] * self.lanes)

    def shuffle(self, first: Any, second: Any, indices: list[int]) -> Any:
        return self.builder.shuffle_vector(first, second, ir.VectorType(I32, len(indices))(indices))

    def splat(self, scalar: Any) -> Any:
        blank = ir.VectorType(scalar.type, self.lanes)(ir.Undefined)
        return self.shuffle(
            self.builder.insert_element(blank, scalar, I32(0)), blank, [0] * self.lanes
        )

    def mask_of_first(self, count: Any) -> Any:
        """A mask that is true in the first `count` lanes."""
        integer = ir.IntType(self.bits)
        numbers = ir.VectorType(integer, self.lanes)(list(range(self.lanes)))
        return self.builder.icmp_signed(
            "<", numbers, self.splat(self.builder.trunc(count, integer))
        )

    def at(self, pointer: Any, index: Any, stride: Any = 1) -> Any:
        """`pointer + index * stride`. The index and the stride may be Python integers."""
        index, stride = (I64(each) if isinstance(each, int) else each for each in (index, stride))
        return self.builder.gep(pointer, [self.builder.mul(index, stride)])

    def load(self, pointer: Any, mask: Any = None, lanes: int | None = None) -> Any:
        """Lanes outside the mask are zero, and their addresses are not touched."""
        vector = ir.VectorType(self.vector.element, lanes or self.lanes)
        pointer = self.builder.bitcast(pointer, vector.as_pointer())
        if mask is None:
            return self.builder.load(pointer, align=1)
        name = f"llvm.masked.load.v{self.lanes}f{self.bits}.p0"
        return self.call(name, vector, pointer, I32(1), mask, self.constant(0))

    def store(self, value: Any, pointer: Any, mask: Any = None) -> None:
        """The vector's elements may be narrower than this emitter's."""
        pointer = self.builder.bitcast(pointer, value.type.as_pointer())
        if mask is None:
            self.builder.store(value, pointer, align=1)
        else:
            name = f"llvm.masked.store.v{self.lanes}{value.type.element.intrinsic_name}.p0"
            self.call(name, ir.VoidType(), value, pointer, I32(1), mask)

    def store_first(self, stores: list[tuple[Any, Any]], count: Any) -> None:
        """Store the first `count` lanes of each (vector, pointer), where `count` < `lanes`."""
        builder = self.builder
        is_narrow = stores[0][0].type != self.vector
        if ("avx512bw" if is_narrow else "avx512f") in CPU_FEATURES:
            for value, pointer in stores:
                self.store(value, pointer, self.mask_of_first(count))
            return
        # Without AVX-512, masked stores are slow or missing. Store half a vector, then a quarter,
        # and so on, as the bits of `count` say.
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

    def call_outlined(
        self, write: Callable[["Emitter", list[Any]], None], parts: list[Any]
    ) -> None:
        """Let `write` emit a separate function, and call that with `parts` (values or lists).

        A hot loop inside one large function gets register spills, which come and go with any edit.
        """
        flat = [value for part in parts for value in (part if isinstance(part, list) else [part])]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in flat])
        module = self.builder.module
        function = ir.Function(module, kind, module.get_unique_name("outlined"))
        function.linkage = "internal"
        function.attributes.add("noinline")
        inner = Emitter(ir.IRBuilder(function.append_basic_block()), self.vector.element)
        own = iter(function.args)
        write(inner, [[next(own) for _ in p] if isinstance(p, list) else next(own) for p in parts])
        inner.builder.ret_void()
        self.builder.call(function, flat)

    def variable(self, value: Any) -> Any:
        """A mutable variable: a stack slot, which LLVM promotes to a register."""
        slot = cgutils.alloca_once(self.builder, value.type)
        self.builder.store(value, slot)
        return slot

    def clamp(self, slots: Iterable[Any], clamp: Any, widen: Callable[[Any], Any]) -> None:
        """Clamp variables in place.

        `clamp` is (enabled, pointer to the two bounds). `widen` converts a bound to the variables'
        type.
        """
        builder = self.builder
        with builder.if_then(builder.icmp_signed("!=", clamp[0], I64(0)), likely=False):
            for index, comparison in enumerate("<>"):
                bound = widen(builder.load(self.at(clamp[1], index)))
                for slot in slots:
                    value = builder.load(slot)
                    is_outside = builder.fcmp_ordered(comparison, value, bound)
                    builder.store(builder.select(is_outside, bound, value), slot)

    def unpack(self, argument: Any) -> Any:
        """The members of a tuple, as a list. Any other value is returned as it is."""
        is_tuple = isinstance(argument.type, ir.Aggregate)
        return cgutils.unpack_tuple(self.builder, argument) if is_tuple else argument

    def cases(self, selector: Any, numbers: Iterable[int]) -> Iterator[int]:
        """Emit a switch statement. The body of a loop over this emits the case for each number."""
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
        """Emit a for loop, as a context manager whose `index` runs from 0 to `count`."""
        return cgutils.for_range(self.builder, count)

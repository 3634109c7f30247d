"""The inner loops of the integer convolution, as LLVM's portable vector code.

numba's own loops keep no accumulators in registers, and take several times as long.
"""

from typing import Any

from speakrate.kernel import intrinsic

# The frames and outputs of one tile, whose accumulators fit in the CPU's registers.
TILE_ROWS = 5
TILE_COLUMNS = 16


@intrinsic
def multiply_tile(_: Any, inputs, weights, steps, outputs, frames, tile):  # type: ignore[no-untyped-def]
    """One tap: fill the columns of `tile` in `outputs`, at the first `TILE_ROWS` of `frames`.

    `inputs` is int16 `(planes, frames, inputs)`, `weights` int16 `(tiles, products, input pairs,
    TILE_COLUMNS, 2)`, and `steps` the float32 value of one integer unit of each output.
    """
    from numba import types

    return types.void(inputs, weights, steps, outputs, frames, types.intp), _generate_product


@intrinsic
def multiply_winograd_tile(_: Any, inputs, weights, steps, outputs, frames, tile, dilation):  # type: ignore[no-untyped-def]
    """Three taps: as `multiply_tile`, but for `frames` and `frames + dilation` in four products."""
    from numba import types

    signature = types.void(inputs, weights, steps, outputs, frames, types.intp, types.intp)
    return signature, _generate_winograd_products


def _generate_product(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> None:
    tile = _TileBuilder(context, builder, signature, arguments)
    zeros = [tile.sum_vector(None)] * TILE_ROWS
    tile.store_sums(tile.add_product(zeros, tile.frames, plane=0, product=0), tile.frames)


def _generate_winograd_products(
    context: Any, builder: Any, signature: Any, arguments: list[Any]
) -> None:
    """Partial sums may overflow: they wrap around, and the final sums are in range."""
    tile = _TileBuilder(context, builder, signature, arguments)
    zeros = [tile.sum_vector(None)] * TILE_ROWS
    even = tile.add_product(zeros, tile.frames, plane=0, product=0)
    odd = tile.add_product(zeros, tile.frames, plane=1, product=1)
    first_sums = list(map(builder.add, even, odd))
    second_sums = list(map(builder.sub, even, odd))
    second_frames = [builder.add(frame, arguments[-1]) for frame in tile.frames]
    tile.store_sums(tile.add_product(first_sums, tile.frames, plane=2, product=2), tile.frames)
    tile.store_sums(tile.add_product(second_sums, second_frames, plane=2, product=3), second_frames)


class _TileBuilder:
    """Emits the code of one call, from the arguments that both intrinsics share."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: list[Any]) -> None:
        from llvmlite import ir

        self._builder = builder
        self._inputs, self._weights, self._steps, self._outputs, frames = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(5)
        )
        self._tile = arguments[5]
        self._int32 = ir.IntType(32)
        self._pair_vector = ir.VectorType(ir.IntType(16), 2 * TILE_COLUMNS)
        self._product_vector = ir.VectorType(self._int32, 2 * TILE_COLUMNS)
        self._float_vector = ir.VectorType(ir.FloatType(), TILE_COLUMNS)
        self.sum_vector = ir.VectorType(self._int32, TILE_COLUMNS)
        self.frames = [
            builder.load(self._get_pointer(frames, self._tile.type, row))
            for row in range(TILE_ROWS)
        ]

    def add_product(self, sums: list[Any], frames: list[Any], *, plane: int, product: int) -> Any:
        """`sums + inputs[plane, frames] @ weights[tile, product]`, one vector for each frame."""
        from numba.core import cgutils

        builder = self._builder
        accumulators = [cgutils.alloca_once_value(builder, value) for value in sums]
        weights = self._get_pointer(self._weights, self._pair_vector, self._tile, product)
        rows = [self._get_pointer(self._inputs, self._int32, plane, frame) for frame in frames]
        with cgutils.for_range(builder, builder.extract_value(self._weights.shape, 2)) as pair:
            weight_pairs = builder.load(builder.gep(weights, [pair.index]), align=2)
            for row, accumulator in zip(rows, accumulators, strict=True):
                input_pair = builder.load(builder.gep(row, [pair.index]))
                products = self._multiply_pairs(input_pair, weight_pairs)
                builder.store(builder.add(builder.load(accumulator), products), accumulator)
        return [builder.load(accumulator) for accumulator in accumulators]

    def store_sums(self, sums: list[Any], frames: list[Any]) -> None:
        builder = self._builder
        all_steps = self._get_pointer(self._steps, self._float_vector)
        steps = builder.load(builder.gep(all_steps, [self._tile]), align=4)
        for value, frame in zip(sums, frames, strict=True):
            row = self._get_pointer(self._outputs, self._float_vector, frame)
            scaled = builder.fmul(builder.sitofp(value, self._float_vector), steps)
            builder.store(scaled, builder.gep(row, [self._tile]), align=4)

    def _multiply_pairs(self, input_pair: Any, weight_pairs: Any) -> Any:
        """The pattern that LLVM compiles to a multiply-add of adjacent pairs, x86's pmaddwd."""
        builder = self._builder

        def select_lanes(vector: Any, lanes: Any) -> Any:
            return builder.shuffle_vector(vector, vector, self.sum_vector(list(lanes)))

        first_lane = builder.insert_element(self.sum_vector(None), input_pair, self._int32(0))
        broadcast = builder.bitcast(select_lanes(first_lane, [0] * TILE_COLUMNS), self._pair_vector)
        products = builder.mul(
            builder.sext(broadcast, self._product_vector),
            builder.sext(weight_pairs, self._product_vector),
        )
        even, odd = (select_lanes(products, range(i, 2 * TILE_COLUMNS, 2)) for i in (0, 1))
        return builder.add(even, odd)

    def _get_pointer(self, array: Any, element_type: Any, *indices: Any) -> Any:
        """The address of `array[indices]`, as a pointer to `element_type`."""
        from numba.core import cgutils

        builder = self._builder
        offset = self._tile.type(0)
        for axis, index in enumerate(indices):
            value = self._tile.type(index) if isinstance(index, int) else index
            stride = builder.extract_value(array.strides, axis)
            offset = builder.add(offset, builder.mul(value, stride))
        address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
        return builder.bitcast(address, element_type.as_pointer())

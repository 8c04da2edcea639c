"""numba compiles the kernels, and keeps them for the next process where it can."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

# A product may be fused with a sum, but nothing is reordered, and NaN keeps its meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    # numba watches only a kernel's own file, and its cache outlives an upgrade. It files a kernel
    # by name, so this keeps one from running with the helpers or constants of another release.
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return numba.njit(function, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # no folder is writable, as on CVMFS and on batch nodes
        return numba.njit(function, nogil=True, **_OPTIONS)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper that only kernels may call, which spares it a wrapper for Python."""
    return numba.njit(function, no_cpython_wrapper=True, **_OPTIONS)


@intrinsic
def borrowed(_: Any, array: Any) -> tuple[Any, Any]:
    """View a kernel's argument without its count of references, which each slice would lock."""

    def generate(context: Any, code: Any, _: Any, given: Any) -> Any:
        view = context.make_array(array)(context, code, given[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate


def vector_bits(context: Any) -> int:
    """Give the width of the widest vectors for which a helper is being compiled."""
    return 512 if "+avx512f" in context.codegen().magic_tuple()[-1] else 256


def repeated(code: ir.IRBuilder, value: ir.Value, width: int) -> ir.Value:
    """Fill a vector with one value, in a helper that is written in LLVM's instructions."""
    index = ir.IntType(32)
    first = code.insert_element(ir.VectorType(value.type, width)(None), value, index(0))
    return code.shuffle_vector(first, first, ir.VectorType(index, width)(None))


def arrays_of(context: Any, code: ir.IRBuilder, signature: Any, given: Any) -> list[Any]:
    """Open the first arguments of such a helper, which are contiguous arrays."""
    kinds = signature.args
    return [context.make_array(kinds[i])(context, code, each) for i, each in enumerate(given)]


def element(code: ir.IRBuilder, array: Any, place: ir.Value) -> ir.Value:
    return code.load(code.gep(array.data, [code.zext(place, cgutils.intp_t)]))


def vector_at(code: ir.IRBuilder, array: Any, place: ir.Value, width: int) -> ir.Value:
    """Give the address of so many neighbouring values."""
    vector = ir.VectorType(array.data.type.pointee, width)
    return code.bitcast(code.gep(array.data, [place]), vector.as_pointer())


def add_product(code: ir.IRBuilder, total: ir.Value, factor: ir.Value, other: ir.Value) -> ir.Value:
    return code.fadd(total, code.fmul(factor, other, flags=["contract"]), flags=["contract"])


def prefetch(code: ir.IRBuilder, address: ir.Value) -> None:
    flag, pointer = cgutils.int32_t, cgutils.voidptr_t
    kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
    options = map(flag, (0, 3, 1))  # to read, into all caches, as data
    function = code.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
    code.call(function, [code.bitcast(address, pointer), *options])

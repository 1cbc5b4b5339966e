"""Scenarios for cuBLAS, which run under `tilescope emulate` and are checked against NumPy.

They call it through ctypes, so that they need neither its headers nor its library.
"""

import ctypes
import itertools
import sys
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

cuda = ctypes.CDLL(None)
random = np.random.default_rng(1)
LETTERS = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128}
F32, F16, S8, S32, BF16 = 0, 2, 3, 10, 14
COMPUTE_32F, COMPUTE_32I = 68, 72
INVALID_VALUE, NOT_SUPPORTED, ILLEGAL_ADDRESS = 7, 15, 700


def status(name, *arguments):
    pointers = [c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else a for a in arguments]
    return getattr(cuda, name)(*pointers)


def call(name, *arguments):
    result = status(name, *arguments)
    assert result == 0, (name, result)


def made(name, *arguments):
    result = c_void_p()
    call(name, byref(result), *arguments)
    return result


def on_device(values):
    """A copy in managed memory, stored by columns."""
    values = np.asarray(values)
    start = made("cudaMallocManaged", c_size_t(values.nbytes), 1)
    memory = (ctypes.c_char * values.nbytes).from_address(start.value)
    array = np.ndarray(values.shape, values.dtype, memory, order="F")
    array[...] = values
    return array


def numbers(kind, *shape):
    """Small integers, whose sums of products are exact in every type."""
    values = random.integers(-3, 4, shape)
    if np.issubdtype(kind, np.complexfloating):
        values = values + 1j * random.integers(-3, 4, shape)
    return on_device(values.astype(kind))


def scalar(value, kind=np.float32):
    return np.array([value], kind)


def operand(matrix, how):
    return [matrix, matrix.T, matrix.conj().T][how]


def gemm(handle):
    for (letter, kind), how_a, how_b in itertools.product(LETTERS.items(), range(3), range(3)):
        # Each has more rows than the call uses.
        a, b, c = numbers(kind, 7, 5), numbers(kind, 6, 5), numbers(kind, 5, 4)
        expected = c.copy()
        product = operand(a, how_a)[:3, :5] @ operand(b, how_b)[:5, :4]
        expected[:3] = 2 * product - c[:3]
        factors = (scalar(2, kind), a, 7, b, 6, scalar(-1, kind), c, 5)
        call(f"cublas{letter}gemm_v2", handle, how_a, how_b, 3, 4, 5, *factors)
        assert_array_equal(c, expected)

    a, b = numbers(np.float32, 2, 3, 4), numbers(np.float32, 3, 5, 4)
    expected = np.einsum("ikb,kjb->ijb", a, b)
    c = on_device(np.full((2, 5, 4), np.nan, np.float32))
    strided = (a, 2, c_int64(6), b, 3, c_int64(15), scalar(0), c, 2, c_int64(10), 4)
    call("cublasSgemmStridedBatched", handle, 0, 0, 2, 5, 3, scalar(1), *strided)
    assert_array_equal(c, expected)
    pa, pb, pc = (on_device([m[..., i].ctypes.data for i in (3, 1)]) for m in (a, b, c))
    call("cublasSgemmBatched", handle, 0, 0, 2, 5, 3, scalar(1), pa, 2, pb, 3, scalar(1), pc, 2, 2)
    assert_array_equal(c, expected * [1, 2, 1, 2])


def mixed_types(handle):
    def multiply(a, b, c, inner, outer, compute, scale):
        (m, k), n = a.shape, b.shape[1]
        matrices = (a, inner, m, b, inner, k, scalar(0, scale), c, outer, m)
        call("cublasGemmEx", handle, 0, 0, m, n, k, scalar(1, scale), *matrices, compute, -1)

    # Every half, times numbers that make results round, overflow and become subnormal.
    a = on_device(np.arange(65536, dtype=np.uint16).view(np.float16)[:, None])
    b = on_device(np.array([[1, 1.5, 1 / 3]], np.float16))
    c = on_device(np.zeros((65536, 3), np.float16))
    multiply(a, b, c, F16, F16, COMPUTE_32F, np.float32)
    with np.errstate(all="ignore"):
        assert_array_equal(c, (a.astype(np.float32) * b).astype(np.float16))

    a, b = numbers(np.float32, 4, 8), numbers(np.float32, 8, 4)
    short_a, short_b = (on_device((m.view(np.uint32) >> 16).astype(np.uint16)) for m in (a, b))
    c = numbers(np.uint16, 4, 4)
    multiply(short_a, short_b, c, BF16, BF16, COMPUTE_32F, np.float32)
    assert_array_equal((c.astype(np.uint32) << 16).view(np.float32), a @ b)

    # The sum is odd, and too large for a float.
    a, b = (on_device(np.full(shape, 127, np.int8)) for shape in [(1, 2001), (2001, 1)])
    c = numbers(np.int32, 1, 1)
    multiply(a, b, c, S8, S32, COMPUTE_32I, np.int32)
    assert c[0, 0] == 127 * 127 * 2001


def other_matrices(handle):
    a, x, y = numbers(np.float32, 3, 4), numbers(np.float32, 5), numbers(np.float32, 4)
    expected = a.T @ x[::-2] + y
    call("cublasSgemv_v2", handle, 1, 3, 4, scalar(1), a, 3, x, -2, scalar(1), y, 1)
    assert_array_equal(y, expected)
    expected = a + 2 * np.outer(x[:3], y)
    call("cublasSger_v2", handle, 3, 4, scalar(2), x, 1, y, 1, a, 3)
    assert_array_equal(a, expected)
    c = numbers(np.float32, 4, 3)
    call("cublasSgeam", handle, 1, 0, 4, 3, scalar(1), a, 3, scalar(0), None, 4, c, 4)
    assert_array_equal(c, a.T)
    taken = np.zeros((2, 3), np.float32, order="F")
    call("cublasGetMatrix", 2, 3, 4, c, 4, taken, 2)
    assert_array_equal(taken, c[:2])
    call("cublasSetVector", 2, 4, np.array([8, 9], np.float32), 1, y, 3)
    assert list(y[::3]) == [8, 9]


def vectors(handle):
    x, y = numbers(np.complex64, 6), numbers(np.complex64, 6)
    result, size, index = scalar(0, np.complex64), scalar(0), scalar(-1, np.int64)
    call("cublasCdotc_v2", handle, 6, x, 1, y, -1, result)
    assert result == np.vdot(x, y[::-1])
    call("cublasScnrm2_v2", handle, 3, x, 2, size)
    assert_allclose(size, np.linalg.norm(x[::2]), 1e-6)
    call("cublasScasum_v2", handle, 6, x, 1, size)
    assert size == sum(abs(x.real) + abs(x.imag))
    call("cublasIcamax_v2_64", handle, c_int64(6), x, c_int64(1), index)
    assert index == np.argmax(abs(x.real) + abs(x.imag)) + 1

    first, second = 3 * x, y + 2j * x
    call("cublasCaxpy_v2", handle, 6, scalar(2j, np.complex64), x, 1, y, 1)
    call("cublasCsscal_v2", handle, 6, scalar(3), x, 1)
    call("cublasCswap_v2", handle, 6, x, 1, y, 1)
    assert_array_equal([y, x], [first, second])
    call("cublasCsrot_v2", handle, 6, y, 1, x, 1, scalar(2), scalar(1))
    assert_array_equal([y, x], [2 * first + second, 2 * second - first])

    x, y = on_device(np.float32([1, 2])), on_device(np.float32([10, 20]))
    call("cublasSrotm_v2", handle, 2, x, 1, y, 1, np.float32([1, 3, np.nan, np.nan, 5]))
    assert_array_equal([x, y], [[13, 26], [49, 98]])
    rotation = [scalar(value) for value in (3, 4, 0, 0)]
    call("cublasSrotg_v2", handle, *rotation)
    assert_allclose([rotation[i][0] for i in (0, 2, 3)], [5, 0.6, 0.8], 1e-6)


def order(handle):
    """A graph runs the calls later, and reads a scalar on the device only then."""
    x, alpha = on_device(np.float32([1, 2])), on_device(scalar(0))
    stream, graph = made("cudaStreamCreate"), c_void_p()
    call("cublasSetStream_v2", handle, stream)
    call("cublasSetPointerMode_v2", handle, 1)
    call("cudaStreamBeginCapture", stream, 0)
    call("cublasSdot_v2", handle, 2, x, 1, x, 1, alpha)
    call("cublasSscal_v2", handle, 2, alpha, x, 1)
    call("cudaStreamEndCapture", stream, byref(graph))
    assert list(x) == [1, 2]
    call("cudaGraphLaunch", made("cudaGraphInstantiateWithFlags", graph, c_int64(0)), stream)
    call("cudaStreamSynchronize", stream)
    assert list(x) == [5, 10]


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def epilogues(handle):
    def layout(rows, columns, leading):
        sizes = map(c_int64, (rows, columns, leading))
        return made("cublasLtMatrixLayoutCreate", F32, *sizes)

    def attribute(kind, descriptor, which, value):
        size = c_size_t(ctypes.sizeof(value))
        call(f"cublasLt{kind}SetAttribute", descriptor, which, byref(value), size)

    a, b, d = numbers(np.float32, 2, 9), numbers(np.float32, 3, 2), numbers(np.float32, 9, 3)
    bias, saved = numbers(np.float32, 9), numbers(np.float32, 128, 3)
    # A is transposed by the product, and B is stored by rows.
    of_a, of_b, of_d = layout(2, 9, 2), layout(2, 3, 3), layout(9, 3, 9)
    attribute("MatrixLayout", of_b, 1, c_int(1))
    matmul = made("cublasLtMatmulDescCreate", COMPUTE_32F, F32)
    pointers = {8: c_void_p(bias.ctypes.data), 11: c_void_p(saved.ctypes.data)}
    for which, value in {3: c_int(1), 12: c_int64(128), **pointers}.items():
        attribute("MatmulDesc", matmul, which, value)
    choice, count = ctypes.create_string_buffer(96), c_int()
    choosing = (made("cublasLtMatmulPreferenceCreate"), 1, choice, byref(count))
    call("cublasLtMatmulAlgoGetHeuristic", handle, matmul, of_a, of_b, of_d, of_d, *choosing)
    assert count.value == 1

    def result(epilogue):
        attribute("MatmulDesc", matmul, 7, c_int(epilogue))
        matrices = (scalar(0.25), a, of_a, b, of_b, scalar(0), d, of_d, d, of_d)
        call("cublasLtMatmul", handle, matmul, *matrices, choice, None, c_size_t(0), None)
        return d

    relu, add, relu_slope, sums, activation, slope, save = (1 << bit for bit in range(1, 8))
    product = (a.T @ b.T / 4).astype(np.float64)
    biased = product + bias[:, None]
    assert_array_equal(result(1), product)
    assert_array_equal(result(relu | add | save), np.maximum(biased, 0))
    assert_array_equal(result(relu_slope | save), product * (biased > 0))
    assert_allclose(result(activation | add | save), gelu(biased), atol=1e-6)
    assert_array_equal(saved[:9], biased)
    gradient = product * (gelu(biased + 1e-6) - gelu(biased - 1e-6)) / 2e-6
    assert_allclose(result(slope | save | sums), gradient, atol=1e-5)
    assert_allclose(bias, gradient.sum(1), atol=1e-5)
    result(256)
    assert_array_equal(bias, a.sum(0))


def mistakes(handle):
    a, c = numbers(np.float32, 4, 4), numbers(np.float32, 4, 3)
    before = c.copy()

    def multiply(leading):
        matrices = (scalar(1), a, leading, a, 4, scalar(0), c, 4)
        return status("cublasSgemm_v2", handle, 0, 0, 4, 4, 4, *matrices)

    assert multiply(3) == INVALID_VALUE
    assert multiply(4) == 0
    assert status("cudaDeviceSynchronize") == ILLEGAL_ADDRESS
    assert_array_equal(c, before)


def without_blas(handle):
    a = numbers(np.float32, 1)
    matrices = (scalar(1), a, 1, a, 1, scalar(0), a, 1)
    assert status("cublasSgemm_v2", handle, 0, 0, 1, 1, 1, *matrices) == NOT_SUPPORTED


globals()[sys.argv[1]](made("cublasCreate_v2"))
print("done")

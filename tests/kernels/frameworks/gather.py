"""Gathers rows of a table, and then again with one index that is far outside it.

The argument says how: `fault` with Triton, `graph` with Triton in a CUDA graph, `index` with
PyTorch's own kernel, and `ok` with no bad index.
"""

import sys

import torch
import triton
import triton.language as tl

ROWS, COLUMNS = 64, 1000


@triton.jit
def gather_softmax(table, ids, out, cols, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    offs = tl.arange(0, BLOCK)
    mask = offs < cols
    token = tl.load(ids + row)
    x = tl.load(table + token * cols + offs, mask=mask, other=-float("inf"))  # GATHER
    top = tl.max(x, axis=0)
    e = tl.exp(x - top)
    total = tl.sum(e, axis=0)
    tl.store(out + row * cols + offs, e / total, mask=mask)


def step():
    if mode == "index":
        return table[ids]
    return gather_softmax[(ROWS,)](table, ids, out, COLUMNS, BLOCK=1024)


mode = sys.argv[1]
table = torch.linspace(0, 5, 512 * COLUMNS).reshape(512, COLUMNS).cuda()
ids = torch.arange(ROWS).cuda()
out = torch.empty(ROWS, COLUMNS, device="cuda")
step()
if mode == "graph":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    step = graph.replay
if mode != "ok":
    ids[41] = 50_000_000
    step()
torch.cuda.synchronize()

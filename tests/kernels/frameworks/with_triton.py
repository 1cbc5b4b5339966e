import torch
import triton
import triton.language as tl


@triton.jit
def affine(source, target, count, SIZE: tl.constexpr):
    tile = tl.program_id(0)
    indices = tile * SIZE + tl.arange(0, SIZE)
    inside = indices < count
    values = tl.load(source + indices, mask=inside)
    tl.store(target + indices, 3 * values + 1, mask=inside)


numbers = torch.arange(1500, dtype=torch.float32)
on_gpu = numbers.cuda()
result = torch.empty_like(on_gpu)
affine[(6,)](on_gpu, result, len(numbers), SIZE=256)
print(f"RESULT bad={int((result.cpu() != 3 * numbers + 1).sum())}")

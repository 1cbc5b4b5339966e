import torch

numbers = torch.arange(6000, dtype=torch.float32)
on_gpu = numbers.cuda()
result = on_gpu + on_gpu
print(f"RESULT bad={int((result.cpu() != 2 * numbers).sum())}")

"""Prints the seconds of a training step: of a model that fills the GPU, and of one that cannot."""

import sys
import time

import torch

STEPS = int(sys.argv[1]) if sys.argv[1:] else 96


def seconds_for_a_step(width, batch):
    layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 6).to("cuda", torch.bfloat16)
    optimiser = torch.optim.AdamW(model.parameters())
    tokens = torch.randn(batch, 512, width, device="cuda", dtype=torch.bfloat16)

    def steps(count):
        began = time.perf_counter()
        for _ in range(count):
            optimiser.zero_grad()
            model(tokens).square().mean().backward()
            optimiser.step()
        torch.cuda.synchronize()
        return (time.perf_counter() - began) / count

    steps(min(STEPS, 3))
    # The host's own speed varies by more than what is being measured, so the best round counts.
    return min(steps(min(STEPS, 8)) for _ in range(max(STEPS // 8, 1)))


print(seconds_for_a_step(1024, 16))
print(seconds_for_a_step(128, 1))

"""Usage: tilescope emulate python3 -m oracle.replay FAMILY OUTPUT

Runs a family of forms from their PTX, and stores the results as `record` does.
"""

import sys

from oracle import forms, kernels


def main(family, output):
    driver, group = kernels.Driver("libcuda.so.1"), forms.forms_of(family)
    module = driver.load(kernels.module_of(group).encode())
    results = {kernels.key_of(form): driver.run(module, at, form) for at, form in enumerate(group)}
    kernels.save(output, results, preset=0)


if __name__ == "__main__":
    main(*sys.argv[1:])

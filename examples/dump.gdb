# For tests/cores/ring_sum_divergent.core.xz: 8 tiles, whose odd threads are inside a call.
tile focus 3 --thread 41
tile watch gid, a, sum, s[t]
tile watch --tile all --summary gid, sum

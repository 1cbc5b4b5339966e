# For CI: check a dump of ring_sum.cu. The first assertion that fails ends it with status 1.
#   cuda-gdb -batch -ex "$(tilescope init gdb)" -ex "target cudacore FILE" -x check_dump.gdb
tile assert --tile all gid == blockIdx.x * blockDim.x + t
tile assert --tile all s[t] == gid * 0.5f
# NaN differs from itself. Only the odd threads are inside helper().
tile assert --tile all --where "threadIdx.x % 2" v == v

# For ring_sum.cu, built with -g -G: walk one tile to its loop, and hold it while the rest finish.
break ring_sum.cu:11
run
delete
tile focus 3 --thread 40
tile run-to ring_sum.cu:16
tile watch gid, a, sum, s[t]
tile freeze
continue
print done[0]
tile thaw all
continue

# For ring_sum.cu, on a GPU or the emulator: only the odd threads call helper().
#   gdb -batch -ex "$(tilescope init gdb)" -x branch_on_outcome.gdb --args ./ring_sum 4 64
set breakpoint pending on
break ring_sum.cu:11
run
delete
tile run-to ring_sum.cu:16
if !$_streq($tile_outcome, "reached")
  tile triage
  quit 1
end
tile assert s[t] == a

tile run-to ring_sum.cu:20
if $_streq($tile_outcome, "partial")
  printf "The branch split the tile: %d threads took it.\n", $tile_arrived
  tile threads --tile all
else
  printf "The outcome is %s.\n", $tile_outcome
end

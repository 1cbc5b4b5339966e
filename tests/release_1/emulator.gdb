# For ring_sum.cu on the emulator, built with --races.
set breakpoint pending on
tile races on --ignore uninitialised-read,same-value
tile flag --json --in-kernel work --tile 3 --thread 9
break ring_sum.cu:34
run 4 64
delete
tile enter --json
tile unflag
tile run-to --json --tile 0 ring_sum.cu:14
tile run-to --json --tile 1 --timeout 1 ring_sum.cu:14
tile run-to --json --tile 2 ring_sum.cu:14
tile run-to --json --tile 3 ring_sum.cu:14
source views.gdb
source analysis.py
delete
tile focus 1 --thread 0
tile next --json
tile step --json
tile barrier --json
tile autos --json --thread 0
tile run-to --json ring_sum.cu:20
printf "= %s %d %d %d\n", $tile_outcome, $tile_arrived, $tile_exited, $tile_elsewhere
tile freeze --json 0 --thread 0-31
tile freeze --json --others 0-2
tile thaw --json all
tile trace --json --tile 2 --thread 0-1 --jsonl trace.jsonl ring_sum.cu:23 "sum=%g", sum
tile trace --tile 2 --thread 2 --csv trace.csv ring_sum.cu:23 "%d %f", gid, sum
tile trace --tile 2 --thread 3 --output trace.txt ring_sum.cu:23 "%x %s", gid, sum
tile break --json ring_sum.cu:16 --tile 3 --thread 40 --where "i == 5"
continue
tile focus --json
tile watch --json --thread 40 i, sum
continue
tile races --json
printf "= %d %d\n", $_exitcode, $tile_failures

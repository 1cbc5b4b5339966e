# Release 1's views, at a stop of ring_sum.cu in which tiles 0-3 are resident and past line 13.
set tile colour off
set tile ascii on
tile set rows 50
tile set columns 120
tile set timeout 5
tile set --json
tile focus --json 3 --thread 40
tile focus --json (1, 0, 0)
tile focus --json next
tile focus --json --thread prev
tile focus --json back
tile focus --json --where "blockIdx.x == 2 && threadIdx.x == 6"
tile watch --json --thread 0-6:2 gid, a, s[t], t == 2, blockDim
tile watch --json --tile 1 --tile 3 --thread 1,0,0 --frame work gid
tile watch --json --where "t < 3" --sort a --reverse t, a
tile watch --json --tile 0-3 --summary a, 1.0f / t
tile watch --json --thread 0-3 --group t%2 gid
tile watch --thread 0-1 --format x --csv watch.csv gid, s[t]
tile display --json --thread 4-5 gid
tile display --json
tile undisplay --json 1
tile flag --json 1-2 --thread 0-7
tile unflag --json 2 --thread 4-7
tile watch --json --tile flagged --flagged --summary gid
tile list --json --tile 1-2
tile threads --json --tile 2
tile threads --json --tile 2 --group-by status --all
tile threads --tile 2 --csv threads.csv
tile stacks --json --tile 2
tile stacks --json --tile 2 --pivot work
tile source --json --tile 2 ring_sum.cu:16
tile triage --json
tile array --json --slice 0-3 s
tile array --json --shape *x32 --slice 0-1,0-2 --type u32 s
tile array --json --tile 1-2 --slice 0-1 s
tile array --shape 2x4 --csv array.csv --npy array.npy --png array.png s
tile assert --json --tile 0-3 s[t] == a
tile apply --json --thread 0-3 --frame work print t / 2
tile display --thread 0 gid
tile break --json --saved 1 --tile 3 --where "i == 5" --disabled --do "print a" ring_sum.cu:16
tile break --json
tile save --json saved.tile
tile undisplay
tile unflag --json
tile report --output report.json --html report.html --tile 2 --thread 0-1 gid
printf "= %d\n", $tile("watch --tile 0-3 --summary gid", "summary[0].max")
printf "= %d\n", $tile("triage", "findings.length")
printf "= %d\n", $tile("assert gid < 0")

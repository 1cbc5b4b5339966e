"""For ring_sum.cu: total each tile's shared memory, and name the threads far above their tile.

cuda-gdb -batch -ex "$(tilescope init gdb)" -ex "target cudacore FILE" -x tile_totals.py
"""

import collections
import statistics

import tilescope

by_tile = collections.defaultdict(list)
for row in tilescope.run("watch s[t]", tile="all")["rows"]:
    (value,) = row["values"]
    if isinstance(value, (int, float)):  # Else it is "nan", "inf" or {"unavailable": ...}.
        by_tile[tuple(row["tile"])].append(value)

for tile, values in by_tile.items():
    print(f"tile {tile}: {len(values)} values, total {sum(values)}")

tile, values = max(by_tile.items(), key=lambda item: sum(item[1]))
limit = statistics.mean(values) + 1.5 * statistics.pstdev(values)
try:
    tilescope.run(f"assert s[t] <= {limit}", tile=tile)
except tilescope.Failure as failure:
    for each in failure.report["failed_sets"]:
        print(f"far above the mean of tile {each['tiles']}: threads {each['threads']}")

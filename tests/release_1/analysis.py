"""Uses release 1's Python module, at the same stop as views.gdb."""

import json

import tilescope

table = tilescope.run("watch gid, a", tile=[0, "2-3"], where="t == 1", all=True, frame="work")
print(json.dumps(table))
print(json.dumps(tilescope.run("threads", tile=1, group_by="tile")))
try:
    tilescope.run("assert gid % 64 < 62", tile="0-1")
except tilescope.Failure as failure:
    print(json.dumps(failure.report))
try:
    tilescope.run("watch no_such_name")
except tilescope.Error as error:
    print("=", isinstance(error, tilescope.Failure))

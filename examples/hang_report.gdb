# For a dump of any job, or one that was interrupted: exit with 2 and say why, if it is stuck.
#   cuda-gdb -batch -ex "$(tilescope init gdb)" -ex "target cudacore FILE" -x hang_report.gdb
set tile columns 100
if $tile("triage", "findings.length") == 0
  echo Nothing is stuck.\n
  quit 0
end
tile triage
tile stacks
quit 2

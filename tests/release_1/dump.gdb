# For the dump ring_sum_divergent.
source views.gdb
tile focus 2 --thread 1
tile registers --json --thread 0-1 --type int R2-R3 P0
tile watch --json --thread 0-1 v
tile autos --json --thread 1
tile stacks --json --pivot helper
tile disassemble --json --tile 2
tile array --json --shape 2 --type f32 --space shared 0x408
source analysis.py

sources = files(
  'barriers.c',
  'effects.c',
  'faults.c',
  'listed.c',
  'loops.c',
  'reads.c',
  'room.c',
  'sass.c',
  'snapshot.c',
  'spaces.c',
  'target.c',
  'variables.c',
)
subdir('control')
subdir('driver')
subdir('gates')

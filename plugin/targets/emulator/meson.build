sources = files(
  'code.c',
  'current_fiber.c',
  'debug_state.c',
  'effects.c',
  'faults.c',
  'link.c',
  'races.c',
  'reads.c',
  'snapshot.c',
  'stops.c',
  'target.c',
  'tile_run.c',
)

sources += files(
  'break_filter.c',
  'drive.c',
  'events.c',
  'freeze.c',
  'frozen_steps.c',
  'handles.c',
  'hits.c',
  'signals.c',
  'state.c',
  'tile_run.c',
  'traps.c',
  'wrappers.c',
)

sources += files(
  'break_filter.c',
  'drive.c',
  'freeze.c',
  'frozen_steps.c',
  'handles.c',
  'hits.c',
  'signals.c',
  'tile_run.c',
  'traps.c',
  'wrappers.c',
)

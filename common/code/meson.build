sources = files(
  'call_frames.c',
  'cubin.c',
  'fatbin.c',
  'inlined_calls.c',
  'lines.c',
  'register_map.c',
  'sass.c',
  'sass_effects.c',
)

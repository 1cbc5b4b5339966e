sources = files(
  'call_frames.c',
  'cubin.c',
  'debug_entries.c',
  'fatbin.c',
  'gate_spans.c',
  'inlined_calls.c',
  'kernels.c',
  'lines.c',
  'notes.c',
  'register_map.c',
  'sass.c',
  'sass_effects.c',
)

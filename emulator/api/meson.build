emulator_sources += files(
  'allocation.c',
  'callbacks.c',
  'calls.c',
  'capture.c',
  'copies.c',
  'device.c',
  'errors.c',
  'events.c',
  'graph_nodes.c',
  'graphs.c',
  'handles.c',
  'output.c',
  'peers.c',
  'pointers.c',
  'programs.c',
  'queue.c',
  'releases.c',
  'stream_handles.c',
  'streams.c',
  'tallies.c',
)
library_sources += files(
  'kernels.c',
  'launches.c',
)
rewriter_sources += files(
  'halves.c',
  'integers.c',
  'maths.c',
  'rewritten_launches.c',
  'rewritten_services.c',
  'rounding.c',
)

hosts_sources = files(
  'calls.c',
  'ctrl_c.c',
  'entries.c',
  'focus.c',
  'gpu_history.c',
  'host.c',
  'launching.c',
  'module.c',
  'process.c',
  'report_paths.c',
  'scripting.c',
  'symbol_functions.c',
  'symbols.c',
  'types.c',
)
exports = meson.current_source_dir() / 'exports.map'

hosts_sources = files(
  'calls.c',
  'ctrl_c.c',
  'entries.c',
  'focus.c',
  'host.c',
  'module.c',
  'process.c',
  'scripting.c',
  'symbols.c',
  'types.c',
)
exports = meson.current_source_dir() / 'exports.map'

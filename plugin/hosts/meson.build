hosts_sources = files(
  'calls.c',
  'process.c',
  'ctrl_c.c',
  'host.c',
  'module.c',
  'scripting.c',
  'types.c',
)
exports = meson.current_source_dir() / 'exports.map'

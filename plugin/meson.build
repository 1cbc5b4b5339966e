core_sources = files(
  'base/map.c',
  'base/memory.c',
  'base/system.c',
  'base/text.c',
  'commands/arguments.c',
  'commands/dispatch.c',
  'commands/displays.c',
  'commands/focus.c',
  'commands/freeze.c',
  'commands/help.c',
  'commands/marked.c',
  'commands/motion.c',
  'commands/table.c',
  'commands/watch.c',
  'engine/changes.c',
  'engine/focus.c',
  'engine/freeze.c',
  'engine/run.c',
  'engine/selection.c',
  'engine/session.c',
  'engine/watch.c',
  'expr/arithmetic.c',
  'expr/expression.c',
  'expr/lexer.c',
  'expr/machine.c',
  'expr/parser.c',
  'expr/sites.c',
  'expr/tree.c',
  'model/floats.c',
  'model/host.c',
  'model/marks.c',
  'model/mask.c',
  'model/members.c',
  'model/names.c',
  'model/qualifiers.c',
  'model/set.c',
  'model/summary.c',
  'model/value.c',
  'report/csv.c',
  'report/folding.c',
  'report/json.c',
  'report/run.c',
  'report/table.c',
  'report/watch_data.c',
  'report/watch_text.c',
  'targets/cuda/call_frames.c',
  'targets/cuda/drive.c',
  'targets/cuda/frozen_steps.c',
  'targets/cuda/hold.c',
  'targets/cuda/listed.c',
  'targets/cuda/loops.c',
  'targets/cuda/reads.c',
  'targets/cuda/register_map.c',
  'targets/cuda/sass.c',
  'targets/cuda/signals.c',
  'targets/cuda/snapshot.c',
  'targets/cuda/target.c',
  'targets/cuda/traps.c',
  'targets/cuda/travel.c',
  'targets/cuda/variables.c',
  'targets/cuda/wrappers.c',
)

# These reach into cuda-gdb. The tests' model of the driver stands in for them.
debugger_sources = files(
  'targets/cuda/cubin.c',
  'targets/cuda/linkage.c',
)

binding_sources = files(
  'binding/calls.c',
  'binding/host.c',
  'binding/module.c',
  'binding/types.c',
)
cli_sources = files(
  'cli/main.c',
)
exports = meson.current_source_dir() / 'binding/exports.map'

headers = include_directories('.', '../include')
core_alone = declare_dependency(
  link_with: static_library(
    'core',
    core_sources,
    include_directories: headers,
    dependencies: libraries,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: headers,
  dependencies: libraries,
)
core = declare_dependency(sources: debugger_sources, dependencies: core_alone)

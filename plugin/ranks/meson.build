# From bytes to text and JSON with no I/O, for the program and for a fuzzer.
merger_sources = files(
  'compare.c',
  'job.c',
  'job_json.c',
  'job_text.c',
  'naming.c',
  'saved.c',
)
cli_sources += merger_sources + files(
  'dumps.c',
  'merge.c',
)
cli_libraries += dependency('json-c', static: true)

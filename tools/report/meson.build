tool_sources += files(
  'compare.c',
  'dumps.c',
  'job.c',
  'job_json.c',
  'job_text.c',
  'merge.c',
  'naming.c',
  'saved.c',
  'tables.c',
)

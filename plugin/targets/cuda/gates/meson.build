sources += files(
  'agent_calls.c',
  'agent_link.c',
  'cache.c',
  'changed_bytes.c',
  'injection.c',
  'instructions.c',
  'launch_log.c',
  'launch_numbers.c',
  'loading.c',
  'loads.c',
  'plan.c',
  'unseen.c',
)

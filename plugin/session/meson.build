sources = files(
  'interrupts.c',
  'scripting.c',
  'seams.c',
  'session.c',
)

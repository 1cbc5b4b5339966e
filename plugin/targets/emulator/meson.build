core_sources += files(
  'briefing.c',
  'code.c',
  'effects.c',
  'link.c',
  'reads.c',
  'seat.c',
  'snapshot.c',
  'stops.c',
  'target.c',
  'travel.c',
  'troubles.c',
)

sources = files(
  'embedded.c',
  'debug_info.c',
  'debug_scopes.c',
  'debug_sections.c',
  'debug_types.c',
  'flow.c',
  'homes.c',
  'lexer.c',
  'names.c',
  'operands.c',
  'parser.c',
  'printer.c',
)

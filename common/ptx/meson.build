sources = files(
  'embedded.c',
  'flow.c',
  'homes.c',
  'lexer.c',
  'names.c',
  'operands.c',
  'parser.c',
  'printer.c',
)

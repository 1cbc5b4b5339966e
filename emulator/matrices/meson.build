rewriter_sources += files(
  'layout.c',
  'operations.c',
  'product.c',
)

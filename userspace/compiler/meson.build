compiler_sources = files(
  'builder.c',
  'ir.c',
)

compiler_dep = declare_dependency(
  link_with: static_library('compiler', compiler_sources, dependencies: util_dep),
  dependencies: util_dep,
)

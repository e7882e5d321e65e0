cli_sources = files(
  'main.c',
)

cli_deps = [
  json_dep,
  util_dep,
]

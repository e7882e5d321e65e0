cli_sources = files(
  'device.c',
  'info.c',
  'main.c',
  'serve.c',
  'serve_memory.c',
  'sim.c',
  'sim_options.c',
  'stats.c',
)

cli_deps = [
  json_dep,
  libdrm_dep,
  sim_dep,
  util_dep,
]

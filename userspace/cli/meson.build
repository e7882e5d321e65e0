cli_sources = files(
  'compile.c',
  'context.c',
  'device.c',
  'info.c',
  'main.c',
  'run.c',
  'serve.c',
  'serve_memory.c',
  'sim.c',
  'sim_options.c',
  'stats.c',
  'tess.c',
  'tess_batch.c',
  'tess_mesh.c',
)

cli_deps = [
  # `compile` runs the build's OpenCL C script, with the generated headers.
  declare_dependency(compile_args: [
    '-DAGXKIT_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
    '-DAGXKIT_BUILD_DIR="@0@"'.format(meson.project_build_root()),
  ]),
  dependency('libpng'),
  dependency('zlib'),
  json_dep,
  libdrm_dep,
  script_dep,
  sim_dep,
  util_dep,
]

cli_sources = files(
  'asm.c',
  'compile.c',
  'context.c',
  'device.c',
  'disasm.c',
  'info.c',
  'main.c',
  'paths.c',
  'run.c',
  'run_progress.c',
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
  dependency('libpng'),
  dependency('zlib'),
  json_dep,
  libdrm_dep,
  script_dep,
  sim_dep,
  util_dep,
]

subdir('doctor')

# For paths.c: the installed folders, as seen from the program's.
layout = configuration_data()
layout.set_quoted('LAYOUT_CHECKOUT', meson.project_source_root())
foreach name, folder : {'DATA': data_dir, 'PRELOADS': preload_dir, 'TOOLS': tools_dir}
  relative = run_command('realpath', '-ms', get_option('prefix') / folder, '--relative-to',
                         get_option('prefix') / get_option('bindir'), check: true)
  layout.set_quoted('LAYOUT_' + name, relative.stdout().strip())
endforeach
configure_file(output: 'layout.h', configuration: layout)

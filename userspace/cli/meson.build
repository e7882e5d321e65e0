cli_sources = files(
  'asm.c',
  'capture.c',
  'child.c',
  'compile.c',
  'context.c',
  'decode.c',
  'device.c',
  'disasm.c',
  'info.c',
  'ioctl.c',
  'main.c',
  'paths.c',
  'replay.c',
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
  'trace.c',
)

cli_deps = [
  capture_dep,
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

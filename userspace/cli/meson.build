# `agxkit --help` lists the subcommands in this order.
cli_sources = files(
  'asm.c',
  'compile.c',
  'stats/cost.c',
  'decode.c',
  'disasm.c',
  'info.c',
  'ioctl.c',
  'main.c',
  'query.c',
  'replay.c',
  'rules.c',
  'run.c',
  'serve/serve.c',
  'sim.c',
  'tess/tess.c',
  'trace.c',
  'view.c',
  'common/capture.c',
  'common/child.c',
  'common/context.c',
  'common/device.c',
  'common/mesa.c',
  'common/options.c',
  'common/output.c',
  'common/paths.c',
  'common/progress.c',
  'common/query_options.c',
  'common/resources.c',
  'common/sim_options.c',
  'common/sim_run.c',
  'common/verdict.c',
  'serve/memory.c',
  'stats/compare.c',
  'stats/figures.c',
  'stats/json_file.c',
  'stats/listing.c',
  'stats/options.c',
  'stats/report.c',
  'stats/run.c',
  'stats/table.c',
  'stats/timeline.c',
  'tess/batch.c',
  'tess/cells.c',
  'tess/mesh.c',
  'tess/svg.c',
  'tess/table.c',
)

cli_deps = [
  capture_dep,
  dependency('zlib'),
  json_dep,
  libdrm_dep,
  query_dep,
  script_dep,
  sim_dep,
  util_dep,
  view_dep,
]

subdir('conform')
subdir('doctor')

# For common/paths.c: the installed folders, as seen from the program's.
layout = configuration_data()
layout.set_quoted('LAYOUT_CHECKOUT', meson.project_source_root())
foreach name, folder : {'DATA': data_dir, 'PRELOADS': preload_dir, 'TOOLS': tools_dir}
  relative = run_command('realpath', '-ms', get_option('prefix') / folder, '--relative-to',
                         get_option('prefix') / get_option('bindir'), check: true)
  layout.set_quoted('LAYOUT_' + name, relative.stdout().strip())
endforeach
configure_file(output: 'layout.h', configuration: layout)

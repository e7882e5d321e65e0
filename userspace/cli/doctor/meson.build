cli_sources += files(
  'archive.c',
  'child.c',
  'costs.c',
  'doctor.c',
  'functions.c',
  'report.c',
  'script.c',
  'steps.c',
  'tessellator.c',
  'timer.c',
  'timing.c',
  'trials.c',
  'uapi.c',
  'versions.c',
)
cli_sources += custom_target(output: 'scripts.inc', depfile: 'scripts.d',
                             command: [python, '-B', files('embed.py'), '@OUTPUT@', '@DEPFILE@'])
cli_deps += dependency('libarchive')

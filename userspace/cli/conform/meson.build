cli_sources += files(
  'attempt.c',
  'batch.c',
  'compare.c',
  'conform.c',
  'cts.c',
  'drivers.c',
  'journal.c',
  'junit.c',
  'lists.c',
  'piglit.c',
  'process.c',
  'profile.c',
  'report.c',
  'results.c',
  'select.c',
  'workers.c',
)

cli_deps += [dependency('libpcre2-8'), dependency('libxml-2.0'), xxhash_dep]

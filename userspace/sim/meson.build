# What the shim shares with the agxkit program.
sim_dep = declare_dependency(
  link_with: static_library('sim', 'executor.c', 'findings.c', 'guard.c', 'mesa.c',
    'rules.c', 'session.c', 'settings.c', 'statistics.c',
    'wire.c', dependencies: [observers_dep, util_dep]),
  dependencies: [observers_dep, shared_dep, threads_dep, util_dep],
)

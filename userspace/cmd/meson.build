cmd_deps = [drm_dep, genxml_dep, isa_dep]
cmd_dep = declare_dependency(
  link_with: static_library('cmd', 'cdm.c', 'code.c', 'pool.c', 'ppp.c', 'render.c', 'scratch.c',
                            'stream.c', 'usc.c', 'vdm.c', dependencies: cmd_deps),
  dependencies: cmd_deps,
)

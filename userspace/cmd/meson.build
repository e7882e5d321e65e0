cmd_dep = declare_dependency(
  link_with: static_library('cmd', 'cdm.c', 'pool.c', 'ppp.c', 'render.c', 'stream.c', 'usc.c',
                            'vdm.c', dependencies: [drm_dep, genxml_dep]),
  dependencies: [drm_dep, genxml_dep],
)

shaders_dep = declare_dependency(
  link_with: static_library('shaders', 'tess_cpu.c', dependencies: [genxml_dep, m_dep]),
  include_directories: top_inc,
  dependencies: m_dep,
)

unit_tests += {'tessellator': [files('tess_cpu_test.c'), [shaders_dep, genxml_dep]]}

util_dep = declare_dependency(
  link_with: static_library('util', 'alloc.c', 'error.c', 'file.c', 'node.c',
                            include_directories: top_inc),
  include_directories: top_inc,
  dependencies: m_dep,
)

unit_tests += {'util': [files('util_test.c'), util_dep]}

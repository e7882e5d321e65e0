util_dep = declare_dependency(
  link_with: static_library('util', 'alloc.c', 'error.c', 'file.c', 'limit.c', 'node.c',
                            'peek.c', 'preload.c', 'trie.c', include_directories: top_inc),
  include_directories: top_inc,
  dependencies: m_dep,
)

unit_tests += {
  'trie': [files('trie_test.c'), util_dep],
  'util': [files('util_test.c'), util_dep],
}

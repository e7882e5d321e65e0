isa_tables = custom_target(
  input: ['../../genxml/gen_isa.py', '../../genxml/isa.xml'],
  output: ['isa_enums.h', 'isa_tables.c'],
  command: [python, '@INPUT@', '@OUTPUT@'],
)

isa_dep = declare_dependency(
  link_with: static_library('isa',
    'assemble.c', 'decode.c', 'encode.c', 'features.c', 'minifloat.c', 'parse.c', 'print.c',
    'source.c', isa_tables,
    dependencies: util_dep,
  ),
  sources: isa_tables[0],
  dependencies: util_dep,
)

unit_tests += {'isa': [files('isa_test.c'), isa_dep]}

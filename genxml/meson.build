g13_generated = custom_target('g13',
  input: ['cdm.xml', 'image.xml', 'ppp.xml', 'render.xml', 'usc.xml', 'vdm.xml'],
  output: ['g13.h', 'g13.c'],
  depend_files: ['gen_g13.py', 'layouts.py'],
  command: [python, '-B', files('gen_g13.py'), '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: [data_dir / 'genxml', false],
)
g13_h = g13_generated[0]

genxml_dep = declare_dependency(
  link_with: static_library('genxml', 'layout.c', g13_generated, include_directories: top_inc),
  sources: g13_h,
  include_directories: top_inc,
)

unit_tests += {'genxml': [files('g13_test.c'), genxml_dep]}

g13_xml = ['cdm.xml', 'image.xml', 'ppp.xml', 'render.xml', 'usc.xml', 'vdm.xml']
g13_generated = custom_target('g13',
  input: g13_xml,
  output: ['g13.h', 'g13.c'],
  depend_files: ['gen_g13.py', 'layouts.py'],
  command: [python, '-B', files('gen_g13.py'), '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: [data_dir / 'genxml', false],
)
g13_h = g13_generated[0]

# It fails if a field has no mark. With -Dwerror, so does a field that is new in the UAPI header.
custom_target('fields',
  input: ['fields.py', 'fields.toml', 'isa.xml', g13_xml],
  output: 'fields.md',
  command: [python, '-B', '@INPUT0@', '@OUTPUT@', get_option('werror').to_string(), cc.cmd_array(),
            '-idirafter', uapi_headers],
  build_by_default: true,
)

genxml_dep = declare_dependency(
  link_with: static_library('genxml', 'layout.c', g13_generated, include_directories: top_inc),
  sources: g13_h,
  include_directories: top_inc,
)

unit_tests += {'genxml': [files('g13_test.c'), genxml_dep]}

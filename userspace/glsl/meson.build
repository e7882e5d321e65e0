cxx = meson.get_compiler('cpp')

glsl_libraries = [
  cxx.find_library('glslang-default-resource-limits'),
  dependency('spirv'),
  dependency('glslang'),
  dependency('SPIRV-Tools'),
  cxx.find_library('stdc++'),
]

glsl_dep = declare_dependency(
  link_with: static_library('glsl', 'builtins.c', 'declarations.c', 'directives.c', 'glsl.c',
    'glslang.c', 'limits.c', 'locations.c', 'modernise.c', 'precise.c', 'repair.c',
    'rules.c', 'sharing.c', 'token.c', 'unsupported.c', 'varyings.c', 'versions.c',
    dependencies: [compiler_dep, glsl_libraries],
  ),
  dependencies: [compiler_dep, glsl_libraries],
)

unit_tests += {'glsl': [files('glsl_test.c'), glsl_dep]}

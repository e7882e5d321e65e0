fixture_dep = declare_dependency(
  link_with: static_library('fixture', 'fixture.c',
                            dependencies: [pipeline_dep, glsl_dep, cmocka_dep]),
  sources: kernel_headers,
  dependencies: pipeline_dep,
)

foreach name : ['capture', 'raster', 'streams', 'tessellation']
  device_tests += {name: [files(name + '_test.c'), fixture_dep]}
endforeach

# Each part defines an array of SPIR-V words, named as the part is.
case_shaders = {'ids_vert': ['ids.vert', []]}
foreach stage : ['vert', 'tesc', 'tese', 'frag']
  case_shaders += {'grid_' + stage: ['grid.' + stage, []]}
endforeach
foreach input : ['triangles', 'lines_adjacency', 'triangles_adjacency']
  case_shaders += {'ids_' + input: ['ids.geom', ['-DINPUT=' + input]]}
endforeach

case_parts = []
foreach name, shader : case_shaders
  case_parts += custom_target(input: 'shaders' / shader[0], output: name + '.h',
    command: [glslang, '--quiet', '-G', shader[1], '--vn', name,
              '-o', '@OUTPUT@', '@INPUT@'])
endforeach
case_spirv_h = custom_target(input: case_parts, output: 'case_spirv.h', capture: true,
                             command: ['sed', '/#pragma once/d', '@INPUT@'])

# This links no front end and no test library, so that asahi_geometry can run the cases too.
pipeline_cases_dep = declare_dependency(
  link_with: static_library('pipeline-cases', 'cases.c', 'fixture.c', 'scenes.c', case_spirv_h,
                            dependencies: pipeline_dep),
  dependencies: pipeline_dep,
)

fixture_dep = declare_dependency(
  sources: [files('fixture_cmocka.c'), kernel_headers],
  dependencies: [pipeline_cases_dep, glsl_dep],
)

foreach name : ['geometry', 'raster', 'state', 'streams', 'tessellation', 'xfb']
  device_tests += {name: [files(name + '_test.c'), fixture_dep]}
endforeach

resource_shaders = []
resource_parts = []
foreach file : ['addresses.comp', 'atomics.comp', 'attachments.frag', 'cover.vert', 'cubes.comp',
                'images.comp', 'levels.frag', 'samplers.comp', 'samples.comp', 'sets.comp',
                'unsized.comp']
  resource_shaders += files('shaders/resources' / file)
  resource_parts += custom_target(input: resource_shaders[-1], output: file + '.h',
    command: [glslang, '--quiet', '-V', '--vn', file.underscorify(), '-o', '@OUTPUT@', '@INPUT@'])
endforeach
resource_spirv_h = custom_target(input: resource_parts, output: 'resource_spirv.h', capture: true,
                                 command: ['sed', '/#pragma once/d', '@INPUT@'])
device_tests += {'resources': [[files('resources_test.c'), resource_spirv_h], fixture_dep]}

pieces_parts = []
foreach name, shader : {'cover': ['resources/cover.vert', []], 'counts': ['counts.geom', []],
                        'counts_by_address': ['counts.geom', ['-DADDRESS']]}
  pieces_parts += custom_target(input: 'shaders' / shader[0], output: name + '.h',
    command: [glslang, '--quiet', '-V', shader[1], '--vn', name, '-o', '@OUTPUT@', '@INPUT@'])
endforeach
pieces_spirv_h = custom_target(input: pieces_parts, output: 'pieces_spirv.h', capture: true,
                               command: ['sed', '/#pragma once/d', '@INPUT@'])
device_tests += {'pieces': [[files('pieces_test.c'), pieces_spirv_h], fixture_dep]}

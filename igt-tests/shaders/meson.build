# Each header defines an array of SPIR-V words, named as the header is.
patch_shaders = {'patch_vert': ['vert', []], 'patch_tesc': ['tesc', []], 'patch_frag': ['frag', []]}

foreach domain : ['isolines', 'triangles', 'quads']
  foreach spacing : ['equal', 'fractional_odd', 'fractional_even']
    foreach output : ['ccw', 'point_mode'] + (domain == 'isolines' ? [] : ['cw'])
      patch_shaders += {'_'.join([domain, spacing, output]):
        ['tese', ['-DDOMAIN=' + domain, '-DSPACING=' + spacing + '_spacing', '-DOUTPUT=' + output]]}
    endforeach
  endforeach
endforeach

patch_parts = []
foreach name, shader : patch_shaders
  patch_parts += custom_target(input: 'patch.' + shader[0], output: name + '.h',
    command: [glslang, '--quiet', '-G', shader[1], '--vn', name, '-o', '@OUTPUT@', '@INPUT@'])
endforeach

patch_spirv_h = custom_target(input: patch_parts, output: 'patch_spirv.h', capture: true,
                              command: ['sed', '/#pragma once/d', '@INPUT@'])

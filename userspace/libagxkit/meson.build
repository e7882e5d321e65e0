# Meson folds internal libraries into an installed static one. This one is installed nowhere.
agxkit_parts = static_library('agxkit-parts', 'agxkit.c', 'program.c',
                              dependencies: pipeline_dep, install: true, install_dir: false)

# One object in which only agxkit_* is global, so that no internal name meets one of the user's.
agxkit_joined = custom_target(input: agxkit_parts, output: 'joined.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,-u,agxkit_open', '@INPUT@', '-o', '@OUTPUT@'])
agxkit_object = custom_target(input: agxkit_joined, output: 'agxkit.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'])

libagxkit_needs = [libdrm_dep, m_dep]
libagxkit_shared = shared_library('agxkit', agxkit_object, link_language: 'c', soversion: 0,
                                  dependencies: libagxkit_needs, install: true)
libagxkit_static = static_library('agxkit', agxkit_object, link_language: 'c',
                                  dependencies: libagxkit_needs, install: true)
install_headers('agxkit.h')
import('pkgconfig').generate(libagxkit_shared, description: 'SPIR-V in, pixels out, on Apple G13',
                             libraries_private: libagxkit_needs)

libagxkit_dep = declare_dependency(link_with: libagxkit_shared, include_directories: '.')
libagxkit_static_dep = declare_dependency(link_with: libagxkit_static, include_directories: '.',
                                          dependencies: libagxkit_needs)

vulkan_spirv_h = custom_target(input: 'vulkan_test.comp', output: 'vulkan_spirv.h',
  command: [glslang, '--quiet', '--target-env', 'vulkan1.3', '--vn', 'vulkan_comp',
            '-o', '@OUTPUT@', '@INPUT@'])
device_tests += {
  'libagxkit': [[files('agxkit_test.c'), vulkan_spirv_h], [libagxkit_static_dep, glsl_dep]],
}

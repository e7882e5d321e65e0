drm_dep = declare_dependency(
  link_with: static_library('gpu',
                            'buffer.c', 'describe.c', 'device.c', 'queue.c', 'sync.c', 'vm.c',
                            dependencies: [decode_dep, libdrm_dep]),
  dependencies: [decode_dep, libdrm_dep, shared_dep],
)

unit_tests += {'vm': [files('vm_test.c'), drm_dep]}
unit_tests += {'device': [files('device_test.c'), drm_dep]}

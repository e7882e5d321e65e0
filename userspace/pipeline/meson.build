pipeline_sources = files(
  'assembly.c',
  'bare.c',
  'batch.c',
  'bind.c',
  'bind_resources.c',
  'build_compute.c',
  'build_raster.c',
  'capture.c',
  'check.c',
  'context.c',
  'dispatch.c',
  'draw.c',
  'generated.c',
  'heap.c',
  'image.c',
  'launch.c',
  'linkage.c',
  'lower_attributes.c',
  'lower_fragment_inputs.c',
  'lower_fragment_outputs.c',
  'lower_geometry_outputs.c',
  'lower_records.c',
  'lower_resources.c',
  'lowering.c',
  'names.c',
  'pass.c',
  'passthrough.c',
  'pieces.c',
  'program.c',
  'raster.c',
  'snapshot.c',
  'stages.c',
  'target.c',
  'tessellate.c',
  'texture.c',
  'tiling.c',
  'variant.c',
)

kernel_headers = []
foreach name : ['draw', 'geometry', 'scan', 'tessellator']
  kernel_headers += custom_target(input: meson.project_source_root() / 'shaders' / (name + '.cl'),
                                  depends: g13_generated, kwargs: opencl_kernels)
endforeach

pipeline_deps = [cmd_dep, compiler_dep, shaders_dep]
pipeline_dep = declare_dependency(
  link_with: static_library('pipeline', pipeline_sources, kernel_headers,
                            dependencies: pipeline_deps),
  dependencies: pipeline_deps,
)

subdir('tests')

pipeline_sources = files(
  'bare.c',
  'batch.c',
  'bind.c',
  'bind_resources.c',
  'check.c',
  'context.c',
  'dispatch.c',
  'draw.c',
  'heap.c',
  'image.c',
  'launch.c',
  'names.c',
  'pass.c',
  'pieces.c',
  'program.c',
  'raster.c',
  'snapshot.c',
  'stages.c',
  'target.c',
  'tessellate.c',
  'texture.c',
  'tiling.c',
  'transform_feedback.c',
  'variant.c',
  'lower/assembly.c',
  'lower/attributes.c',
  'lower/build_compute.c',
  'lower/build_raster.c',
  'lower/fragment_inputs.c',
  'lower/fragment_outputs.c',
  'lower/generated.c',
  'lower/geometry_outputs.c',
  'lower/linkage.c',
  'lower/lowering.c',
  'lower/passthrough.c',
  'lower/records.c',
  'lower/resources.c',
)

kernel_headers = []
foreach name : ['draw', 'geometry', 'scan', 'tessellator']
  kernel_headers += custom_target(input: meson.project_source_root() / 'shaders' / (name + '.cl'),
                                  depends: g13_generated, kwargs: opencl_kernels,
                                  env: {'KERNEL_CONSTANTS': '1'})
endforeach

pipeline_deps = [cmd_dep, compiler_dep, shaders_dep]
pipeline_dep = declare_dependency(
  link_with: static_library('pipeline', pipeline_sources, kernel_headers,
                            dependencies: pipeline_deps),
  dependencies: pipeline_deps,
)

subdir('tests')

cases_h = custom_target(input: 'cases.cl', kwargs: opencl_kernels) # and cases.spv beside it

modules = [cases_h]
foreach source : ['many.frag', 'many.tesc']
  modules += custom_target(input: source, output: source + '.spv',
    command: [glslang, '--quiet', '-G', '-o', '@OUTPUT@', '@INPUT@'],
  )
endforeach
modules_dep = declare_dependency(
  compile_args: '-DMODULES_FOLDER="@0@"'.format(meson.current_build_dir()),
)

verdict_modules = [modules[1], modules[2]]
foreach source : resource_shaders
  verdict_modules += custom_target(input: source, output: '@PLAINNAME@.spv',
                                   command: [glslang, '--quiet', '-V', '-o', '@OUTPUT@', '@INPUT@'])
endforeach
verdict_paths = ''
foreach module : verdict_modules
  verdict_paths += '"@0@",'.format(module.full_path())
endforeach
verdicts_dep = declare_dependency(compile_args: '-DMODULES=' + verdict_paths)

# These run the compiler's output on the model, which the compiler itself knows nothing of.
on_model = files('run.c', '../../userspace/model/test_rig.c')

unit_tests += {
  'compiler-code': [files('code_test.c'), compiler_dep],
  'compiler-kernels': [[files('kernels_test.c'), on_model, cases_h], observers_dep],
  'compiler-malformed': [[files('malformed_test.c'), modules], [compiler_dep, modules_dep]],
  'compiler-random': [
    [files('interpret.c', 'random_program.c', 'random_test.c'), on_model],
    [compiler_dep, observers_dep],
  ],
  'compiler-verdicts': [[files('verdicts_test.c'), verdict_modules],
                        [compiler_dep, glsl_dep, verdicts_dep]],
}

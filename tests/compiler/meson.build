# These run the compiler's output on the model, which the compiler itself knows nothing of.
on_model = files('run.c', '../../userspace/model/test_rig.c')

unit_tests += {
  'compiler-kernels': [
    [files('kernels_test.c'), on_model, custom_target(input: 'cases.cl', kwargs: opencl_kernels)],
    model_dep,
  ],
  'compiler-random': [
    [files('interpret.c', 'random_program.c', 'random_test.c'), on_model],
    [compiler_dep, model_dep],
  ],
}

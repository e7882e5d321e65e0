# agxkit-jit reads the model's bitcode, so it has the LLVM of the clang that made that. meson does not
# look for it, since `make demo` builds without it, and `make` must then work in the same folder.
llvm_dir = meson.get_external_property('sys_root', '') + '/usr/lib/llvm' + clang_suffix

jit_program = executable('agxkit-jit',
  'arithmetic.c', 'build.c', 'evaluate.c', 'link.c', 'main.c', 'memory.c', 'registers.c',
  'translate.c', 'values.c',
  c_args: ['-isystem', llvm_dir / 'include'],
  link_args: ['-L' + llvm_dir / 'lib', '-lLLVM'],
  dependencies: util_dep,
  install: true,
  install_dir: tools_dir,
)

# The programs that compare compiled shaders with the interpreter.
jit_test_dep = declare_dependency(
  sources: [jit_test_sources, custom_target(output: 'jit_program.h', capture: true,
    command: ['echo', '#define JIT_PROGRAM "@0@"'.format(jit_program.full_path())],
    depends: jit_program)],
  dependencies: [observers_dep, cmocka_dep],
)
unit_tests += {'model-jit': [files('../model/jit/jit_test.c'), jit_test_dep]}

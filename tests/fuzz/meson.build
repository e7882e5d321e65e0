# name: the dependencies of NAME.c. tools/fuzz.py has each one's seeds.
fuzz_targets = {
  'capture': [capture_dep],
  'decode': [decode_dep],
  'ioctl': [capture_dep],
  'isa': [isa_dep],
  'jit': [jit_test_dep],
  'model': [observers_dep, util_dep],
  'script': [script_dep],
  'spirv': [compiler_dep],
}

foreach name, deps : fuzz_targets
  if get_option('fuzz')
    executable('fuzz-' + name, name + '.c', dependencies: deps, link_args: '-fsanitize=fuzzer')
  else
    executable('fuzz-' + name, name + '.c', 'standalone.c', dependencies: [deps, util_dep])
  endif
endforeach

executable('model-seeds', 'model_seeds.c', dependencies: [observers_dep, script_dep])

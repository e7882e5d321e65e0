disc_shaders = []
foreach stage : ['vert', 'tesc', 'tese', 'frag']
  disc_shaders += custom_target(input: 'disc.' + stage, output: '@PLAINNAME@.h',
    command: [glslang, '--quiet', '-G', '--vn', 'disc_' + stage,
              '-o', '@OUTPUT@', '@INPUT@'],
    install: true, install_dir: data_dir / 'examples/disc')
endforeach

executable('disc', 'disc.c', disc_shaders, dependencies: libagxkit_dep)

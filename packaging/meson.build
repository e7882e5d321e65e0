# What is installed besides the programs and libraries, which say so where they are declared.
top = meson.project_source_root()

install_subdir(top / 'examples', install_dir: data_dir, exclude_files: 'disc/meson.build')
install_subdir(top / 'docs', install_dir: doc_dir)
install_data(top / 'README.md', top / 'CHANGELOG.md', top / 'LICENSE', install_dir: doc_dir)
install_data(top / 'igt-tests/run', install_dir: igt_dir)

# For `agxkit compile FILE.cl`.
install_data(top / 'tools/cl-to-spirv', install_dir: tools_dir)
install_data(top / 'genxml/pack.h', install_dir: data_dir / 'genxml')
install_subdir(top / 'shaders', install_dir: data_dir,
               exclude_files: ['meson.build', 'tess_cpu.c', 'tess_cpu_test.c'])

# The page comes from running the program, which a cross build cannot do.
if not meson.is_cross_build()
  custom_target(output: 'agxkit.1', capture: true,
                command: [python, '-B', files('man_page.py'), agxkit],
                install: true, install_dir: get_option('mandir') / 'man1')
endif

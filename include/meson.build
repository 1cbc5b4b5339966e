# `tilescope cc` looks for the CUDA headers beside itself.
custom_target(
  'cuda',
  output: 'cuda',
  command: ['ln', '-sfnr', meson.current_source_dir() / 'cuda', '@OUTPUT@'],
  build_by_default: true,
)
install_subdir('cuda', install_dir: private_folder / 'include')

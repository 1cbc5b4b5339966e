foreach each : [
  ['tilescope.bash', 'bash-completion/completions', 'tilescope'],
  ['tilescope.zsh', 'zsh/site-functions', '_tilescope'],
]
  custom_target(
    'completion from ' + each[0],
    output: each[2],
    input: ['write.py', each[0]],
    command: [find_program('python3'), '@INPUT@', program, '@OUTPUT@'],
    install: true,
    install_dir: get_option('datadir') / each[1],
  )
endforeach

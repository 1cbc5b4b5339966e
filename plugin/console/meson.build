sources = files(
  'completion.c',
  'editor.c',
  'history.c',
  'keyboard.c',
  'keys.c',
  'layout.c',
  'libedit.c',
  'meaning.c',
  'pane.c',
  'perform.c',
  'scene.c',
  'screen.c',
)

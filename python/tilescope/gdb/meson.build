foreach source : [
  '__init__.py',
  'breakpoints.py',
  'commands.py',
  'emulator.py',
  'focus.py',
  'host.py',
  'locations.py',
  'output.py',
  'parameters.py',
  'printers.py',
  'running.py',
  'scripting.py',
  'symbols.py',
  'values.py',
]
  fs.copyfile(source)
endforeach

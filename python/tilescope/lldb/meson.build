foreach source : [
  '__init__.py',
  'breakpoints.py',
  'commands.py',
  'cpu.py',
  'emulation.py',
  'expressions.py',
  'host.py',
  'locations.py',
  'printers.py',
  'session.py',
  'stops.py',
  'symbols.py',
  'symbols_host.py',
  'values.py',
]
  fs.copyfile(source)
endforeach

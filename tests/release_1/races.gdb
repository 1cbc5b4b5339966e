# For reduce.cu on the emulator, built with --races.
tile races on
run
tile races --json
tile races off

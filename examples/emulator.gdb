# For reduce.cu, built by `tilescope cc --races`: look at one tile, hold it, and find the race.
tile break reduce.cu:9 --tile 3
run
delete
tile run-to reduce.cu:15
tile watch t, stride, s[t]
tile freeze
continue
tile list
tile thaw all
continue
tile races on
run

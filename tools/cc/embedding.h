// Stores the translations of a program's kernels in its file, so that it runs without Tilescope.
#pragma once

#include "tools/cc/temporary_folder.h"

ts_error ts_embed_translations(ts_temporary_folder *folder, const char *program, bool is_for_races);

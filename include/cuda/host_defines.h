#pragma once

#include "tilescope/qualifiers.h"
